//! The reward that a Harbor task's verifier writes: one number, or names with numbers.

use serde_json::Value;

/// Of several numbers, the one named `reward`, or else the lowest.
pub fn read(report: &str) -> Option<f64> {
    let reward = match serde_json::from_str(report) {
        Ok(Value::Object(named)) => match named.get("reward") {
            Some(reward) => reward.as_f64(),
            None => named.values().filter_map(Value::as_f64).reduce(f64::min),
        },
        _ => report.trim().parse().ok(),
    };
    reward.filter(|reward| reward.is_finite())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reward_is_a_finite_number() {
        let reports = ["1\n", r#"{"reward": 1, "cost": 0}"#, r#"{"a": 1, "b": 0.5}"#, "", "inf"];
        assert_eq!(reports.map(super::read), [Some(1.0), Some(1.0), Some(0.5), None, None]);
    }
}
