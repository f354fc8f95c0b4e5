// C++ values on the wire of wire.h. A proxy with a type that is not here does not compile, and its tests run together.
#include "wire.h"

#include <boost/any.hpp>

namespace assayist {
template <class T, class = void> struct Wire {
    static void put(const T &) { assayist_put_unknown(); }
};
template <class T> void put(const T &value) { Wire<T>::put(value); }
template <class T> T get() { return Wire<T>::get(); }

// A sample may take a narrower number than the task declares, but a result must not be cut to fit.
inline bool is_result = false;

template <class T> struct Wire<T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_same_v<T, __int128>>> {
    static void put(T value) { assayist_put_number(value); }
    static T get() {
        long double exact = assayist_get_number();
        if constexpr (std::is_floating_point_v<T>) return exact;
        T whole = exact < 0 ? T((long long)exact) : T((unsigned long long)exact);
        assayist_require(!is_result || whole == exact);
        return whole;
    }
};

template <> struct Wire<const char *> {
    static void put(const char *text) { assayist_put_string(text); }
    static const char *get() { return assayist_get_string(); }
};
// It may be a buffer to fill, so it travels only as a result.
template <> struct Wire<char *> {
    static void put(const char *text) { assayist_put_string(text); }
};
template <class T> struct Wire<T, std::enable_if_t<std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>>> {
    static void put(const T &text) { assayist_put_text(text.data(), text.size()); }
    static T get() {
        size_t length;
        char *bytes = assayist_get_text(&length);
        T text(bytes, length);
        if (std::is_same_v<T, std::string>) free(bytes);
        return text;
    }
};

template <class T> struct Wire<std::optional<T>> {
    static void put(const std::optional<T> &value) { value ? assayist::put(*value) : assayist_put_nothing(); }
    static std::optional<T> get() { return assayist_get_nothing() ? std::optional<T>() : assayist::get<T>(); }
};

template <class T, class... Part> struct Parts {
    static void put(const T &value) {
        assayist_put_count(sizeof...(Part));
        std::apply([](const auto &...part) { (assayist::put(part), ...); }, value);
    }
    static T get() {
        assayist_require(assayist_get_count() == sizeof...(Part));
        return T{assayist::get<std::remove_const_t<Part>>()...};
    }
};
template <class... Part> struct Wire<std::tuple<Part...>> : Parts<std::tuple<Part...>, Part...> {};
template <class A, class B> struct Wire<std::pair<A, B>> : Parts<std::pair<A, B>, A, B> {};

template <class T> struct Items {
    static void put(const T &items);
    static T get();
};
template <class T> void Items<T>::put(const T &items) {
    assayist_put_count(items.size());
    for (const typename T::value_type &item : items) assayist::put(item);
}
template <class T> T Items<T>::get() {
    T items;
    for (size_t left = assayist_get_count(); left > 0; left--) {
        items.insert(items.end(), assayist::get<typename T::value_type>());
    }
    return items;
}
#define ASSAYIST_ITEMS(name) template <class... T> struct Wire<std::name<T...>> : Items<std::name<T...>> {};
ASSAYIST_ITEMS(vector) ASSAYIST_ITEMS(list) ASSAYIST_ITEMS(deque) ASSAYIST_ITEMS(set) ASSAYIST_ITEMS(multiset)
ASSAYIST_ITEMS(map) ASSAYIST_ITEMS(unordered_set) ASSAYIST_ITEMS(unordered_map)

template <class T, size_t size> struct Wire<std::array<T, size>> : Items<std::array<T, size>> {
    static std::array<T, size> get() {
        std::array<T, size> items;
        assayist_require(assayist_get_count() == size);
        for (T &item : items) item = assayist::get<T>();
        return items;
    }
};

// What an `any` holds travels after its place in the list of types.
template <class Any, class... Held> struct OneOf {
    template <class T> static const T *held(const std::any &value) { return std::any_cast<T>(&value); }
    template <class T> static const T *held(const boost::any &value) { return boost::any_cast<T>(&value); }

    static void put(const Any &value) {
        if (value.type() == typeid(void)) return assayist_put_nothing();
        size_t place = 0;
        auto put_if = [&](auto *part) { return part ? (assayist_put_count(place), assayist::put(*part), true) : (place++, false); };
        if (!(put_if(held<Held>(value)) || ...)) assayist_put_unknown();
    }
    static Any get() {
        if (assayist_get_nothing()) return Any();
        Any (*const readers[])() = {[] { return Any(assayist::get<Held>()); }...};
        size_t place = assayist_get_count();
        assayist_require(place < sizeof...(Held));
        return readers[place]();
    }
};
template <class Any> struct Wire<Any, std::enable_if_t<std::is_same_v<Any, std::any> || std::is_same_v<Any, boost::any>>>
    : OneOf<Any, bool, char, int, unsigned, long, unsigned long, long long, float, double, const char *, std::string,
            std::vector<int>, std::vector<long>, std::vector<std::string>, std::vector<Any>, std::map<long, long>> {};

// Picks a function by its parameters, since the C library may have another of its name.
template <class... Parameter> struct Taking {
    template <class Result> static auto pick(Result (*function)(Parameter...)) { return function; }
};

// What the function may change by reference comes back with the result. An empty place stands for the rest, since the
// sample's signature need not be the task's.
template <class T> constexpr bool comes_back = std::is_lvalue_reference_v<T> && !std::is_const_v<std::remove_reference_t<T>>;

template <class Parameter, class T> void take_back(T &argument) {
    if (assayist_get_nothing()) return;
    assayist_get_count();
    auto changed = get<std::remove_const_t<T>>();
    if constexpr (comes_back<Parameter>) argument = changed;
}

template <class Parameter, class T> void give_back(const T &argument) {
    if constexpr (comes_back<Parameter>) assayist_put_count(1), put(argument);
    else assayist_put_nothing();
}

template <class Result, class... Parameter, class... T> Result call(Result (*)(Parameter...), T &...argument) {
    assayist_begin_call();
    (put<std::remove_const_t<T>>(argument), ...);
    assayist_send();
    is_result = true;
    struct End { ~End() { assayist_end_call(); } } end;
    (take_back<Parameter>(argument), ...);
    if constexpr (!std::is_void_v<Result>) return get<std::remove_const_t<Result>>();
}

template <class Result, class... Parameter> struct Answer {
    // Braces around a constructor's arguments are what makes them be read in order.
    Answer(Result (*function)(Parameter...), std::decay_t<Parameter>... argument) {
        if constexpr (std::is_void_v<Result>) {
            function(static_cast<Parameter &&>(argument)...);
            (give_back<Parameter>(argument), ...);
        } else {
            std::decay_t<Result> result = function(static_cast<Parameter &&>(argument)...);
            (give_back<Parameter>(argument), ...);
            put(result);
        }
    }
};

template <class Result, class... Parameter> void serve(Result (*function)(Parameter...)) {
    for (;;) {
        assayist_await_call();
        Answer<Result, Parameter...>{function, get<std::decay_t<Parameter>>()...};
        std::cout.flush();
        assayist_send();
    }
}
}

// The commonest containers are built once, which pays for building the tests and the sample apart.
#define ASSAYIST_VECTOR(linkage, item) \
    linkage template class std::vector<item>; \
    linkage template struct assayist::Items<std::vector<item>>;
#define ASSAYIST_COMMONEST(linkage) \
    ASSAYIST_VECTOR(linkage, int) ASSAYIST_VECTOR(linkage, long) ASSAYIST_VECTOR(linkage, float) ASSAYIST_VECTOR(linkage, std::string)
ASSAYIST_COMMONEST(extern)
