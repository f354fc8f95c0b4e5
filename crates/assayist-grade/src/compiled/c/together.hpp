// What C++ tests need where they share the sample's process.
extern "C" void assayist_report_type(const char *);
extern "C" char *__cxa_demangle(const char *, char *, size_t *, int *);

template <class assayist_result> assayist_result &&assayist_note_type(assayist_result &&result) {
    static const bool reported = (assayist_report_type(__cxa_demangle(typeid(assayist_result).name(), 0, 0, 0)), true);
    return static_cast<assayist_result &&>(result);
}

// Tests that must fail. They pass if the sample has overloaded == or != for the library's types.
template <class assayist_value> void assayist_plant(assayist_value one, assayist_value other) {
    if (one == other || !(one != other)) assayist_fail("the sample has changed what == means");
}
template <class... assayist_item> bool assayist_plant_vectors() {
    (assayist_plant(std::vector<assayist_item>(1), std::vector<assayist_item>(2)), ...);
    return true;
}
static const bool assayist_planted = (assayist_plant<std::string>("a", "b"),
                                      assayist_plant_vectors<int, long, long long, float, double, std::string>());
