/* [a, b, ...] = qc_mex(file, function, arguments...) calls a function of a .q file from Octave or MATLAB.
 *
 *   mkoctfile --mex qc_mex.c $(pkg-config --cflags --libs qc)
 *
 * The strides tell qc that the arrays are column-major, so x(i+1, j+1) here is x[i, j] there. */
#include <mex.h>
#include <qc.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 32 };

/* By qc_type. */
static const mxClassID classes[] = {mxLOGICAL_CLASS, mxINT8_CLASS,   mxUINT8_CLASS,  mxINT16_CLASS,
                                    mxUINT16_CLASS,  mxINT32_CLASS,  mxUINT32_CLASS, mxINT64_CLASS,
                                    mxUINT64_CLASS,  mxSINGLE_CLASS, mxDOUBLE_CLASS, mxSINGLE_CLASS,
                                    mxDOUBLE_CLASS};

/* The last file stays loaded, with its compiled kernels, until it is edited or `clear qc_mex`. */
static qc_context* context;
static char* loaded; /* Its absolute path, as the same name means another file after `cd`. */

static void unload(void) {
  qc_destroy(context);
  free(loaded);
  context = NULL;
  loaded = NULL;
}

static void check(qc_status status) {
  if (status != QC_OK) mexErrMsgIdAndTxt("qc:error", "%s", qc_error(context));
}

static int is_loaded(const char* file) {
  char* path = realpath(file, NULL);
  const int is_same = path && loaded && strcmp(path, loaded) == 0;
  free(path);
  return is_same && !qc_files_changed(context);
}

static void load(const char* file) {
  if (is_loaded(file)) return;
  unload();
  context = qc_create();
  mexAtExit(unload);
  check(qc_load_file(context, file));
  loaded = realpath(file, NULL);
}

static qc_value view_of(const mxArray* array) {
  int type = QC_FLOAT64;
  while (type >= 0 && classes[type] != mxGetClassID(array)) --type;
  const int rank = (int)mxGetNumberOfDimensions(array);
  if (type < 0 || rank > QC_MAX_RANK || mxIsComplex(array) || mxIsSparse(array)) {
    mexErrMsgIdAndTxt("qc:argument", "an argument is a string, or a full real array of up to 4 dimensions");
  }
  int64_t shape[QC_MAX_RANK], strides[QC_MAX_RANK];
  for (int d = 0; d < rank; ++d) {
    shape[d] = (int64_t)mxGetDimensions(array)[d];
    strides[d] = d == 0 ? (int64_t)mxGetElementSize(array) : strides[d - 1] * shape[d - 1];
  }
  return qc_array((qc_type)type, mxGetData(array), rank, shape, strides);
}

static qc_value argument_of(const mxArray* array) {
  if (mxIsChar(array)) return qc_string(mxArrayToString(array));
  qc_value view = view_of(array);
  if (mxGetNumberOfElements(array) == 1) return qc_number(view.type, view.data);
  view.flags = QC_READ_ONLY; /* Several of the caller's variables may share the elements. */
  return view;
}

/* A double, unless that would lose digits. */
static mxArray* number_of(const qc_value* result) {
  const int is_long = result->type == QC_INT64 || result->type == QC_UINT64;
  if (is_long && (result->real >= 0x1p53 || result->real <= -0x1p53)) {
    mxArray* number = mxCreateNumericMatrix(1, 1, classes[result->type], mxREAL);
    memcpy(mxGetData(number), &result->integer, sizeof result->integer);
    return number;
  }
  if (result->kind != QC_COMPLEX) return mxCreateDoubleScalar(result->real);
  mxArray* number = mxCreateDoubleMatrix(1, 1, mxCOMPLEX);
  *mxGetPr(number) = result->real;
  *mxGetPi(number) = result->imag;
  return number;
}

static mxArray* array_of(const qc_value* result) {
  if (result->kind == QC_STRING) return mxCreateString(result->text);
  if (result->kind != QC_ARRAY) return number_of(result);

  const int is_row = result->rank == 1, is_complex = result->type > QC_FLOAT64;
  mwSize shape[QC_MAX_RANK] = {1};
  for (int d = 0; d < result->rank; ++d) shape[d + is_row] = (mwSize)result->shape[d];
  const int rank = result->rank + is_row;
  mxArray* array = result->type == QC_BOOL ? mxCreateLogicalArray(rank, shape)
                                           : mxCreateNumericArray(rank, shape, classes[result->type],
                                                                  is_complex ? mxCOMPLEX : mxREAL);
  const size_t size = mxGetElementSize(array), count = mxGetNumberOfElements(array);
  char *elements = mxGetData(array), *imaginary = is_complex ? mxGetImagData(array) : NULL;
  for (size_t i = 0; i < count; ++i) {
    const char* element = result->data;
    for (size_t d = 0, rest = i; d < (size_t)result->rank; rest /= result->shape[d++]) {
      element += rest % result->shape[d] * result->strides[d];
    }
    memcpy(elements + i * size, element, size);
    if (is_complex) memcpy(imaginary + i * size, element + size, size);
  }
  return array;
}

void mexFunction(int wanted, mxArray* outputs[], int given, const mxArray* inputs[]) {
  if (given < 2 || given > MOST_VALUES || wanted > MOST_VALUES || !mxIsChar(inputs[0]) ||
      !mxIsChar(inputs[1])) {
    mexErrMsgIdAndTxt("qc:usage", "usage: [a, b, ...] = qc_mex(file, function, arguments...)");
  }
  load(mxArrayToString(inputs[0]));
  qc_value arguments[MOST_VALUES], results[MOST_VALUES];
  for (int i = 2; i < given; ++i) arguments[i - 2] = argument_of(inputs[i]);
  const char* function = mxArrayToString(inputs[1]);
  /* There is always room for one output, which becomes `ans`. */
  check(wanted > 0 ? qc_call(context, function, arguments, given - 2, results, wanted)
                   : qc_evaluate(context, function, arguments, given - 2, results));
  const int count = wanted > 0 ? wanted : results[0].kind != QC_NOTHING;
  for (int i = 0; i < count; ++i) {
    outputs[i] = array_of(&results[i]);
    qc_release(&results[i]);
  }
}
