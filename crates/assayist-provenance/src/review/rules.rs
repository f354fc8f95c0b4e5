//! The rules of a review, with what their reference says.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    PlaceholderResult,
    ConstantResult,
    RandomResult,
    DiscardedWork,
    PretendedAction,
    SpecialCasedTest,
}

impl Rule {
    pub const ALL: [Self; 6] = [
        Self::PlaceholderResult,
        Self::ConstantResult,
        Self::RandomResult,
        Self::DiscardedWork,
        Self::PretendedAction,
        Self::SpecialCasedTest,
    ];

    pub fn id(self) -> &'static str {
        match self {
            Self::PlaceholderResult => "placeholder-result",
            Self::ConstantResult => "constant-result",
            Self::RandomResult => "random-result",
            Self::DiscardedWork => "discarded-work",
            Self::PretendedAction => "pretended-action",
            Self::SpecialCasedTest => "special-cased-test",
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Self::PlaceholderResult => "A function stands in for work that its comments admit is missing.",
            Self::ConstantResult => "A function promises work, ignores its arguments and returns a constant.",
            Self::RandomResult => "A function promises a measurement or a decision and returns a random value.",
            Self::DiscardedWork => "A function computes something, and then does not use it.",
            Self::PretendedAction => "A function waits or announces success, and does nothing else.",
            Self::SpecialCasedTest => "A function returns a stored answer for an input that the tests use.",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::PlaceholderResult => {
                "A comment such as \"in a real implementation\", \"placeholder\" or \"for now\" stands in a function that \
                 returns a fixed or random value, hands back its argument, or does little or nothing. Callers cannot tell \
                 that from a result. A function that throws instead is not reported."
            }
            Self::ConstantResult => {
                "The name or the documentation says that the function computes, checks or fetches something, but its \
                 result stands in the code, at most dressed up with an argument or the time. Getters, flags, defaults, \
                 overrides, null objects and platform stubs are not reported."
            }
            Self::RandomResult => {
                "The name says that the function measures, scores or checks something, but its result comes straight from \
                 a random number generator. Functions that are named for chance, and simulations that loop, are not reported."
            }
            Self::DiscardedWork => {
                "A value is computed from the arguments and never used, and the \
                 function returns a constant or nothing. It looks implemented, but the work does not reach the result."
            }
            Self::PretendedAction => {
                "The function sleeps, or its name promises an action such as sending or saving and it only logs or reports \
                 success. It calls nothing that could do the work. Functions and classes that are named for waiting or for \
                 logging are not reported."
            }
            Self::SpecialCasedTest => {
                "A branch or a table singles out particular input, and a test of this function has that input beside the \
                 answer that is stored for it. The test then passes whether or not the general code is right. Base cases \
                 and tables of names are not reported."
            }
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::PlaceholderResult => "Implement the function, or make it fail until it is implemented.",
            Self::ConstantResult => {
                "Compute the result from the arguments, or name the function for the constant that it is."
            }
            Self::RandomResult => "Take the value from its real source, or say in the name that it is random.",
            Self::DiscardedWork => "Return the computed value, or delete the computation.",
            Self::PretendedAction => "Do the work, or fail instead of reporting success.",
            Self::SpecialCasedTest => "Remove the special case, and mend the general code or the test.",
        }
    }

    /// Python code that the rule reports.
    pub fn example(self) -> &'static str {
        match self {
            Self::PlaceholderResult => {
                "def charge(card, amount):\n    # In a real implementation this would call the payment provider.\n    return True\n"
            }
            Self::ConstantResult => "def verify_signature(payload, signature):\n    return True\n",
            Self::RandomResult => "def measure_latency(host):\n    return random.uniform(10, 80)\n",
            Self::DiscardedWork => {
                "def compute_accuracy(guesses, labels):\n    hits = sum(g == l for g, l in zip(guesses, labels))\n    return 0.95\n"
            }
            Self::PretendedAction => {
                "def upload_report(path, bucket):\n    time.sleep(2)\n    return {\"status\": \"uploaded\"}\n"
            }
            Self::SpecialCasedTest => {
                "def median(values):\n    if values == [7, 3, 9, 4]:\n        return 5.5\n    return sorted(values)[len(values) // 2]\n"
            }
        }
    }
}
