/* Each value is a letter for its kind, and then its bytes. In the tests' process, nothing that is read is trusted. */
#include "wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *in, *out;
static int is_tests;

static void end_with(const char *report, const char *text) {
    FILE *file = fopen(report, "w");
    if (file) fputs(text, file);
    fflush(NULL);
    _exit(1);
}

static void open_pipes(const char *incoming, const char *outgoing) {
    if (in) return;
    in = fopen(incoming, "r");
    out = fopen(outgoing, "w");
    if (!in || !out) _exit(1);
}

void assayist_begin_call(void) {
    is_tests = 1;
    open_pipes(".answers", ".calls");
    fputc('(', out);
}

void assayist_await_call(void) {
    open_pipes(".calls", ".answers");
    if (fgetc(in) == EOF) _exit(0);
}

/* The mark at the end is what a function without a result is waited for by. */
void assayist_send(void) {
    if (!is_tests) fputc(')', out);
    fflush(stdout);
    fflush(out);
}

void assayist_require(int fits) {
    if (!fits && is_tests) end_with("failure", "the result does not have the type that the task declares");
    if (!fits) fputs("error: an argument does not have the type that the function takes\n", stderr), _exit(1);
}

static void put(char kind, const void *bytes, size_t size) {
    fputc(kind, out);
    fwrite(bytes, 1, size, out);
}

static void get(char kind, void *bytes, size_t size) {
    assayist_require(fgetc(in) == kind && fread(bytes, 1, size, in) == size);
}

void assayist_end_call(void) { get(')', "", 0); }

void assayist_put_number(long double number) { put('n', &number, sizeof number); }
void assayist_put_count(size_t count) { put('[', &count, sizeof count); }
void assayist_put_nothing(void) { fputc('0', out); }

void assayist_put_text(const char *text, size_t length) {
    put('"', &length, sizeof length);
    fwrite(text, 1, length, out);
}

void assayist_put_string(const char *text) { text ? assayist_put_text(text, strlen(text)) : assayist_put_nothing(); }

void assayist_put_unknown(void) {
    if (is_tests) end_with("unsent", "a value of an unusual type");
    fputc('?', out);
}

long double assayist_get_number(void) {
    long double number;
    get('n', &number, sizeof number);
    return number;
}

size_t assayist_get_count(void) {
    size_t count;
    get('[', &count, sizeof count);
    return count;
}

int assayist_get_nothing(void) {
    int kind = fgetc(in);
    if (kind != '0') ungetc(kind, in);
    return kind == '0';
}

char *assayist_get_text(size_t *length) {
    get('"', length, sizeof *length);
    char *text = *length < (size_t)-1 ? calloc(*length + 1, 1) : NULL;
    assayist_require(text && fread(text, 1, *length, in) == *length);
    return text;
}

char *assayist_get_string(void) {
    size_t length;
    return assayist_get_nothing() ? NULL : assayist_get_text(&length);
}
