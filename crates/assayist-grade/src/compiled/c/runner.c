/* Linked before the sample, with --wrap=main. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char token[64];
static int folder = -1;

static void append(const char *name, const char *text) {
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (file < 0 || write(file, text, strlen(text)) < 0) _exit(1);
    close(file);
}

static void take_token(void) {
    folder = open(".", O_RDONLY);
    int file = open("token", O_RDONLY);
    if (file < 0 || read(file, token, sizeof token - 1) <= 0 || unlink("token") != 0) _exit(1);
    close(file);
}

/* Runs before the sample's constructors. */
__attribute__((section(".preinit_array"), used)) static void (*first)(void) = take_token;

void assayist_fail(const char *test) {
    memset(token, 0, sizeof token);
    append("failure", test);
    fflush(NULL);
    _exit(1);
}

void assayist_report_type(const char *name) {
    append("types", name);
    append("types", "\n");
}

int __real_main(int, char **, char **);

int __wrap_main(int count, char **arguments, char **environment) {
    if (__real_main(count, arguments, environment) != 0) assayist_fail("the tests returned a failure code");
    append("proof", token);
    fflush(NULL);
    _exit(0);
}
