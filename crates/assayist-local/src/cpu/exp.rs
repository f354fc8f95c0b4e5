//! An exponential that the compiler can turn into vector instructions, which it cannot do with the system's.

/// Adding this to a small number rounds it to a whole one, which is left in the sum's lowest bits.
pub const ROUNDER: f32 = (3 << 22) as f32;

/// Right to two parts in ten million. It is 0 below -60, so that its products never become subnormal, which is slow.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // ln 2 in two parts, of which the first has so few bits that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32];
    let bounded = x.clamp(-60.0, 60.0);
    let rounded = bounded * std::f32::consts::LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let rest = bounded - twos * LN_2[0] - twos * LN_2[1];
    let mut series = 1.0 / 5040.0;
    for term in [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + term;
    }
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -60.0 { 0.0 } else { series * power }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_as_close_as_it_says_and_keeps_what_is_not_a_number() {
        for x in (-60_000..60_000).map(|step| step as f32 / 1000.0) {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 2e-7, "{x}");
        }
        assert_eq!((exp(0.0), exp(f32::NEG_INFINITY)), (1.0, 0.0));
        assert!(exp(f32::NAN).is_nan());
    }
}
