#include <pthread.h>
#include <qc.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static const char program[] =
    "function [s:scalar] = __kernel__ shift(x:mat'circular, y:mat, n:int, pos:ivec2)\n"
    "    y[pos] = x[pos + [0, n]]\n"
    "    s += x[pos]\n"
    "end\n"
    "function [y, name, n] = apply(f, x)\n"
    "    y = f(x); name = \"done\"; n = numel(x)\n"
    "end\n"
    "twice = x -> 2 * x\n"
    "outside = x -> x[9, 9]\n"
    "kept = object()\n"
    "function [] = keep(x); kept.x = x; end\n"
    "first_kept = () -> kept.x[0, 0]\n";
static const int64_t shape[] = {2, 3};

static qc_context* start(void) {
  qc_context* context = qc_create();
  CHECK(qc_set_option(context, "device", "cpu") == QC_OK);
  CHECK(qc_load_text(context, "program.q", program) == QC_OK);
  return context;
}

static int says(const qc_context* context, const char* text) {
  return strstr(qc_error(context), text) != NULL;
}

static void* launch_on_column_major(void* unused) {
  qc_context* context = start();
  for (int round = 0; round < 100; ++round) {
    float x[] = {1, 4, 2, 5, 3, 6}, y[6] = {0};
    const int64_t strides[] = {sizeof(float), 2 * sizeof(float)};
    const qc_value arguments[] = {qc_array(QC_FLOAT32, x, 2, shape, strides),
                                  qc_array(QC_FLOAT32, y, 2, shape, strides), qc_integer(1)};
    qc_value sum;
    CHECK(qc_launch(context, "shift", shape, 2, arguments, 3, &sum, 1) == QC_OK);
    CHECK(sum.kind == QC_REAL && sum.real == 21);
    CHECK(memcmp(y, (float[]){2, 5, 3, 6, 1, 4}, sizeof y) == 0);
  }
  qc_destroy(context);
  return unused;
}

static void* pause_while_positive(void* running) {
  qc_context* context = start();
  const qc_value time = qc_real(0.05);
  __atomic_add_fetch((int*)running, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n((int*)running, __ATOMIC_SEQ_CST) > 0) {
    CHECK(qc_call(context, "pause", &time, 1, NULL, 0) == QC_OK);
  }
  qc_destroy(context);
  return NULL;
}

static void fork_gets_its_turn_among_busy_threads(void) {
  pthread_t threads[4];
  int running = 0, status = -1;
  for (int i = 0; i < 4; ++i) CHECK(pthread_create(&threads[i], NULL, pause_while_positive, &running) == 0);
  while (__atomic_load_n(&running, __ATOMIC_SEQ_CST) < 4) sched_yield();
  if (fork() == 0) _exit(launch_on_column_major(NULL) != NULL);
  CHECK(wait(&status) > 0 && status == 0);
  __atomic_store_n(&running, 0, __ATOMIC_SEQ_CST);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
}

static void results_outlive_the_context(void) {
  qc_context* context = start();
  float x[] = {1, 2, 3, 4, 5, 6};
  const qc_value arguments[] = {qc_name("twice"), qc_array(QC_FLOAT32, x, 2, shape, NULL)};
  qc_value results[3];
  CHECK(qc_call(context, "apply", arguments, 2, results, 3) == QC_OK);
  qc_destroy(context);
  CHECK(results[0].kind == QC_ARRAY && results[0].type == QC_FLOAT32 && results[0].shape[1] == 3);
  CHECK(((float*)results[0].data)[5] == 12 && strcmp(results[1].text, "done") == 0 &&
        results[2].integer == 6);
  for (int i = 0; i < 3; ++i) qc_release(&results[i]);
}

static void a_kept_array_is_a_copy(qc_context* context) {
  float x[6] = {7};
  qc_value value = qc_array(QC_FLOAT32, x, 2, shape, NULL);
  CHECK(qc_call(context, "keep", &value, 1, NULL, 0) == QC_OK);
  x[0] = 8;
  CHECK(qc_call(context, "first_kept", NULL, 0, &value, 1) == QC_OK && value.real == 7);
}

static void errors_are_returned(qc_context* context) {
  static const float constant[6] = {1};
  float x[7] = {1, 2, 3, 4, 5, 6, 7};
  qc_value arguments[] = {qc_array(QC_FLOAT32, x, 2, shape, NULL),
                          qc_array(QC_FLOAT32, x + 1, 2, shape, NULL), qc_integer(1)};
  qc_value result = qc_integer(3);
  CHECK(qc_call(context, "exit", &result, 1, NULL, 0) == QC_ERROR && says(context, "exit(3)"));
  CHECK(qc_call(context, "outside", arguments, 1, &result, 1) == QC_ERROR && says(context, "program.q:9:"));
  CHECK(result.kind == QC_NOTHING);
  CHECK(qc_launch(context, "shift", shape, 2, arguments, 3, NULL, 0) == QC_ERROR &&
        says(context, "overlaps"));
  CHECK(x[1] == 2 && x[3] == 4);
  arguments[1].data = (void*)constant;
  arguments[1].flags = QC_READ_ONLY;
  CHECK(qc_launch(context, "shift", shape, 2, arguments, 3, NULL, 0) == QC_ERROR &&
        says(context, "read-only"));
  arguments[0].flags = 4;
  CHECK(qc_call(context, "twice", arguments, 1, NULL, 0) == QC_ERROR && says(context, "flags"));
  arguments[0] = qc_array(QC_FLOAT32, x, 5, shape, NULL);
  CHECK(qc_call(context, "twice", arguments, 1, NULL, 0) == QC_ERROR && says(context, "dimensions"));
  const int64_t ones[] = {1, 1, 1, 1, 2};
  CHECK(qc_launch(context, "shift", ones, 5, arguments, 3, NULL, 0) == QC_ERROR && says(context, "1 to 4"));
  const qc_value sizes[] = {qc_integer(1), qc_integer(1), qc_integer(1), qc_integer(1), qc_integer(2)};
  CHECK(qc_call(context, "zeros", sizes, 5, &result, 1) == QC_ERROR &&
        says(context, "in the C interface, a result has 1 to 4 dimensions, not 5"));
  CHECK(qc_call(context, "missing", NULL, 0, NULL, 0) == QC_ERROR && says(context, "`missing`"));
  CHECK(qc_call(context, NULL, NULL, 0, NULL, 0) == QC_ERROR && qc_load_file(NULL, "") == QC_ERROR);
  CHECK(qc_load_text(context, "broken.q", "x = (") == QC_ERROR && says(context, "broken.q:1:"));
  CHECK(qc_load_file(context, "missing.q") == QC_ERROR && says(context, "missing.q"));
  CHECK(qc_set_option(context, "double", "1") == QC_ERROR);
}

static void numbers_keep_their_type_on_request(qc_context* context) {
  const double tenth = 0.1;
  qc_value value = qc_number(QC_FLOAT64, &tenth);
  CHECK(qc_evaluate(context, "twice", &value, 1, &value) == QC_OK && value.real == 0.2);
  CHECK(qc_call(context, "twice", &value, 1, &value, 1) == QC_OK && value.real == 0.4F);
  CHECK(qc_evaluate(context, "keep", &value, 1, &value) == QC_OK && value.kind == QC_NOTHING);
  value = qc_number(QC_FLOAT64, &tenth);
  value.type = QC_INT8;
  CHECK(qc_call(context, "twice", &value, 1, NULL, 0) == QC_ERROR && says(context, "type"));
}

static void an_edited_file_is_loaded_anew(qc_context* context) {
  for (int version = 1; version <= 2; ++version) {
    FILE* file = fopen("edited.q", "w");
    CHECK(file && fprintf(file, "f = () -> %d", version) > 0 && fclose(file) == 0);
    CHECK(qc_files_changed(context) == (version > 1));
    qc_value result;
    CHECK(qc_load_file(context, "edited.q") == QC_OK && !qc_files_changed(context));
    CHECK(qc_call(context, "f", NULL, 0, &result, 1) == QC_OK && result.integer == version);
  }
}

int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) CHECK(pthread_create(&threads[i], NULL, launch_on_column_major, NULL) == 0);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
  fork_gets_its_turn_among_busy_threads();
  results_outlive_the_context();
  qc_context* context = start();
  errors_are_returned(context);
  a_kept_array_is_a_copy(context);
  qc_value z = qc_complex(1, -2);
  CHECK(qc_call(context, "twice", &z, 1, &z, 1) == QC_OK && z.kind == QC_COMPLEX && z.imag == -4);
  numbers_keep_their_type_on_request(context);
  an_edited_file_is_loaded_anew(context);
  qc_destroy(context);
  puts(qc_version());
  return 0;
}
