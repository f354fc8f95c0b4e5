#ifdef __cplusplus
extern "C" void assayist_fail(const char *);
#else
void assayist_fail(const char *);
#endif

#define assert(...) ((__VA_ARGS__) ? (void)0 : assayist_fail((const char *)"assert(" #__VA_ARGS__ ")"))
