/* The C interface of qc: load a program, then call its functions and launch its kernels on your own arrays.
 *
 * No exception, exit or signal handler crosses it. Each context may be used from a thread of its own. */
#ifndef QC_H
#define QC_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define QC_MAX_RANK 4

typedef enum qc_status { QC_OK, QC_ERROR } qc_status;

typedef enum qc_type {
  QC_BOOL, /* A byte. */
  QC_INT8,
  QC_UINT8,
  QC_INT16,
  QC_UINT16,
  QC_INT32,
  QC_UINT32,
  QC_INT64,
  QC_UINT64,
  QC_FLOAT32,
  QC_FLOAT64,
  QC_COMPLEX64, /* Two floats. */
  QC_COMPLEX128
} qc_type;

typedef enum qc_kind { QC_NOTHING, QC_INTEGER, QC_REAL, QC_COMPLEX, QC_STRING, QC_ARRAY, QC_NAME } qc_kind;

/* Flags of an array argument. Other bits are an error. */
enum {
  QC_READ_ONLY = 1, /* A write to it is an error. */
  QC_ON_CUDA = 2    /* `data` is an address on the context's CUDA device. */
};

/* The flag of a number argument that keeps its `type`, as qc_number sets it. */
enum { QC_KEEP_TYPE = 4 };

/* An argument or a result. The fields that its kind does not use are zero. */
typedef struct qc_value {
  qc_kind kind;
  qc_type type;     /* Of an array's elements, or of a number that is a result or has QC_KEEP_TYPE. */
  int64_t integer;  /* QC_INTEGER */
  double real;      /* QC_REAL and QC_COMPLEX; also set in a result of QC_INTEGER. */
  double imag;      /* QC_COMPLEX */
  const char* text; /* QC_STRING; QC_NAME, which stands for that function or variable of the program. */
  void* data;       /* QC_ARRAY: the element whose indices are all 0. */
  int rank;
  unsigned flags;
  int64_t shape[QC_MAX_RANK];
  int64_t strides[QC_MAX_RANK]; /* In bytes, of any sign. */
  void* owner;                  /* What qc_release frees. */
} qc_value;

typedef struct qc_context qc_context;

/* Such as "0.1.0". */
const char* qc_version(void);

/* Null if there is no memory. */
qc_context* qc_create(void);
void qc_destroy(qc_context* context);

/* Why the context's last call failed, with file and line where there are any; "" after a success. */
const char* qc_error(const qc_context* context);

/* Before anything is loaded or called. The names are those of the command line: "device", "threads", "I",
 * and with "0" or "1": "double", "quasar", "check", "check-nan", "explain", "no-cache". */
qc_status qc_set_option(qc_context* context, const char* name, const char* value);

/* These run the top-level statements, but not `main`. A file takes the place of what was loaded before;
 * text adds to it, and errors call it `name`. */
qc_status qc_load_file(qc_context* context, const char* path);
qc_status qc_load_text(qc_context* context, const char* name, const char* text);
/* Not 0 if the loaded file, or one that the program has imported, now has another text or is gone. */
int qc_files_changed(const qc_context* context);

/* Arguments. They point to your memory, which qc uses only during a call. */
qc_value qc_integer(int64_t value);
qc_value qc_real(double value);
qc_value qc_complex(double real, double imag);
/* A copy of the number of that type at `data`. The two above become a `scalar` and a `cscalar` instead. */
qc_value qc_number(qc_type type, const void* data);
qc_value qc_string(const char* text);
qc_value qc_name(const char* name);
/* Without `strides`, the elements are row-major and have no gaps. Such an array is used where it lies. */
qc_value qc_array(qc_type type, void* data, int rank, const int64_t* shape, const int64_t* strides);

/* Calls a function of the program or of the standard library, and waits for the device. What it wrote to its
 * arguments is then in your arrays. After a failure the results are QC_NOTHING. */
qc_status qc_call(qc_context* context, const char* function, const qc_value* arguments, int argument_count,
                  qc_value* results, int result_count);
/* As qc_call with no results, for a function that may or may not give one. `result` is its first, or
 * QC_NOTHING if there is none or it cannot pass to C. */
qc_status qc_evaluate(qc_context* context, const char* function, const qc_value* arguments,
                      int argument_count, qc_value* result);
/* parallel_do(grid, arguments..., kernel) */
qc_status qc_launch(qc_context* context, const char* kernel, const int64_t* grid, int rank,
                    const qc_value* arguments, int argument_count, qc_value* results, int result_count);

/* Frees a result, which may outlive its context. An array result is row-major and on the host. */
void qc_release(qc_value* result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
