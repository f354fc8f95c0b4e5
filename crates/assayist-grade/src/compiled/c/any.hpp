// Stands in for Boost's header where Boost is not installed.
#pragma once
#include <any>

namespace boost {
struct any {
    std::any held;

    any() = default;
    template <class T> any(T value) : held(value) {}
    const std::type_info &type() const { return held.type(); }
    bool empty() const { return !held.has_value(); }
    void clear() { held.reset(); }
};
using std::bad_any_cast;

template <class T> T any_cast(const any &value) { return std::any_cast<T>(value.held); }
template <class T> T any_cast(any &value) { return std::any_cast<T>(value.held); }
template <class T> const T *any_cast(const any *value) { return std::any_cast<T>(&value->held); }
template <class T> T *any_cast(any *value) { return std::any_cast<T>(&value->held); }
}
