#ifdef __cplusplus
template <class assayist_call> void assayist_show(assayist_call call) {
    std::ostringstream text;
    if constexpr (std::is_void_v<decltype(call())>) {
        call();
    } else if constexpr (std::is_floating_point_v<decltype(call())>) {
        text << std::setprecision(15) << call();
    } else {
        text << std::boolalpha << call();
    }
    std::ofstream("value") << text.str();
}

int main() { assayist_show([] { return ENTRY_POINT(); }); }
#else
#define ASSAYIST_IS_VOID __builtin_types_compatible_p(__typeof__(ENTRY_POINT()), void)

int main(void) {
    __auto_type result = __builtin_choose_expr(ASSAYIST_IS_VOID, (ENTRY_POINT(), ""), ENTRY_POINT());
    const char *format = _Generic(result, char *: "%s", const char *: "%s", char: "%c", float: "%.7g", double: "%.15g",
                                  long double: "%.18Lg", long: "%ld", long long: "%lld", unsigned: "%u",
                                  unsigned long: "%lu", unsigned long long: "%llu", default: "%d");
    fprintf(fopen("value", "w"), format, result);
    return 0;
}
#endif
