#ifdef __cplusplus
extern "C" void assayist_fail(const char *);
extern "C" void assayist_report_type(const char *);
extern "C" char *__cxa_demangle(const char *, char *, size_t *, int *);

template <class assayist_result> assayist_result &&assayist_note_type(assayist_result &&result) {
    static const bool reported = (assayist_report_type(__cxa_demangle(typeid(assayist_result).name(), 0, 0, 0)), true);
    return static_cast<assayist_result &&>(result);
}
#else
void assayist_fail(const char *);
#endif

#define assert(...) ((__VA_ARGS__) ? (void)0 : assayist_fail((const char *)"assert(" #__VA_ARGS__ ")"))
