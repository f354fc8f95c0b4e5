//! Pure statistics. An undefined result is `None`, never NaN.
