/* How arguments and results travel between the tests and the sample. The pipes are described in apart.rs. */
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
/* For the tests. */
void assayist_begin_call(void);
void assayist_end_call(void);
/* For the sample. Ends the process when there are no more calls. */
void assayist_await_call(void);
void assayist_send(void);

void assayist_put_number(long double);
void assayist_put_text(const char *, size_t);
void assayist_put_string(const char *);
void assayist_put_count(size_t);
void assayist_put_nothing(void);
/* A value that cannot travel. */
void assayist_put_unknown(void);

long double assayist_get_number(void);
/* The text is the caller's to free. */
char *assayist_get_text(size_t *);
char *assayist_get_string(void);
size_t assayist_get_count(void);
/* Whether the next value is a null or an empty option, which it then takes. */
int assayist_get_nothing(void);
/* Fails the tests unless the result that was read fits its type. */
void assayist_require(int);
#ifdef __cplusplus
}
#else
#define ASSAYIST_PUT(value) \
    _Generic((value), char *: assayist_put_string, const char *: assayist_put_string, default: assayist_put_number)(value)
#define ASSAYIST_GET(value) \
    (value = _Generic((value), char *: assayist_get_string, const char *: assayist_get_string, default: assayist_get_number)())
/* As ASSAYIST_GET, for a result: 2.5 must not become the integer 2. */
#define ASSAYIST_GET_NUMBER(value) do { \
        long double assayist_exact = assayist_get_number(); \
        value = assayist_exact; \
        assayist_require(_Generic((value), float: 1, double: 1, long double: 1, default: value == assayist_exact)); \
    } while (0)
#endif
