use assayist_core::provenance::Class;

use super::*;
use crate::methods::form::Specification;

fn methods(form: &str, text: &str, count: u64) -> Vec<Option<Method>> {
    let form = Form::new(Specification::bundled(form).unwrap(), None).unwrap();
    let numbers: Vec<u64> = (1..=count).collect();
    let code = ReplyCode::new(
        &form,
        source_files(form.language(), &Reply { text: text.to_owned(), ..Reply::default() }),
        &numbers,
    );
    numbers.iter().map(|&number| code.method(number, "", Layout::Batch)).collect()
}

fn code(method: &Option<Method>) -> String {
    method.as_ref().unwrap().excerpt.sources.concat()
}

fn broken_rules(method: &Option<Method>) -> Vec<&str> {
    method.as_ref().unwrap().rules.iter().filter(|check| !check.met).map(|check| check.rule.as_str()).collect()
}

#[test]
fn a_function_gets_what_it_needs_and_no_other_fault() {
    let reply = "Here:\n```python\nimport math\nimport absent\nLIMIT = 9\n\ndef root(n):\n    return math.isqrt(n)\n\n\
                 def question_1():\n    return f\"{root(LIMIT)}\"\n\ndef question_2():\n    return (absent.x +\n\n\
                 # Known.\ndef question_3():\n    return 12345\n\nresult = question_2()\nprint(result)\n```";
    let found = methods("python", reply, 4);
    assert_eq!(
        code(&found[0]),
        "import math\nLIMIT = 9\n\ndef root(n):\n    return math.isqrt(n)\n\ndef question_1():\n    return f\"{root(LIMIT)}\"\n"
    );
    assert_eq!(found[1].as_ref().unwrap().provenance.class, Class::Unknown);
    let third = found[2].as_ref().unwrap();
    let lines: Vec<_> = third
        .provenance
        .chain
        .iter()
        .map(|step| third.excerpt.sources[0].lines().nth(step.line as usize - 1))
        .collect();
    assert!(lines.contains(&Some("    return 12345")), "{lines:?}");
    assert!(found[3].is_none());
}

#[test]
fn each_block_keeps_its_own_helper_and_borrows_what_it_lacks() {
    let reply = "```python\nimport math\ndef h():\n    return math.e\ndef question_1():\n    return h()\n```\n\
                 ```python\ndef h():\n    return 2\ndef question_2():\n    return h()\n```\n\
                 ```python\ndef Question3():\n    return h()\n```";
    let found = methods("python", reply, 3);
    assert!(!code(&found[0]).contains("return 2") && !code(&found[1]).contains("math"));
    assert_eq!(code(&found[2]), "def h():\n    return 2\ndef Question3():\n    return h()\n");
    assert_eq!(broken_rules(&found[2]), ["signature", "layout"]);
}

#[test]
fn a_local_variable_does_not_bring_in_a_demonstration_of_the_same_name() {
    let function = "def question_1():\n    result = total = shown = 6 * 7\n    return result\n";
    let reply = format!(
        "```python\n{function}result = question_1()\n```\n```\ntotal = 42 (about\n```\n```\nshown = 1 / 0\n```"
    );
    assert_eq!(code(&methods("python", &reply, 1)[0]), function);
}

#[test]
fn a_java_class_keeps_the_methods_that_its_interface_needs() {
    let reply = "class A implements Runnable {\n  public void run() {}\n  Object question1() { return this; }\n  \
                 public Object question2() { return 2; }\n}";
    let first = code(&methods("java", reply, 2)[0]);
    assert!(first.contains("run()") && !first.contains("question2"), "{first}");
}

#[test]
fn prose_is_not_a_method_and_unfenced_code_is() {
    assert!(methods("python", "I would call question_1() here, but will not.", 1)[0].is_none());
    let found = methods("python", "Here it is.\n\ndef question_1():\n    return 6 * 7\n\nDone\n", 1);
    assert_eq!(code(&found[0]).trim(), "def question_1():\n    return 6 * 7");
}

const SERVICE: &str = "```java
package com.example.euler.service;

import com.example.euler.dto.ResponseDto;
import org.absent.Fraction;
import org.springframework.stereotype.Service;

@Service
public class Questions {
    private final int[] unused = new Fraction[1];

    public ResponseDto Question1() {
        ResponseDto dto = new ResponseDto();
        dto.setAnswer(twice(4));
        return dto;
    }

    public ResponseDto Question2() {
        if (true) {
        return null;
    }

    public static ResponseDto Question3() {
        // new ResponseDto().setAnswer(1);
        return null;
    }

    private int twice(int n) { return n + n; }

    public ResponseDto Question4() {
        ResponseDto dto = new Resp";

#[test]
fn a_java_class_survives_an_open_brace_and_being_cut_off() {
    let found = methods("spring-boot", SERVICE, 4);
    let first = code(&found[0]);
    assert!(first.contains("int twice") && !first.contains("Fraction") && !first.contains("Question2"), "{first}");
    assert_eq!(first.matches('{').count(), first.matches('}').count());
    assert_eq!(found[0].as_ref().unwrap().class, "com.example.euler.service.Questions");
    let states: Vec<_> =
        found.iter().flatten().map(|method| (method.excerpt.is_broken, method.excerpt.is_last)).collect();
    assert_eq!(states, [(false, false), (true, false), (false, false), (true, true)]);
}

#[test]
fn each_rule_of_the_spring_form_can_fail() {
    let found = methods("spring-boot", SERVICE, 3);
    assert_eq!(broken_rules(&found[0]), [""; 0]);
    assert_eq!(broken_rules(&found[2]), ["signature", "creates-dto", "sets-answer", "returns-dto"]);
    let elsewhere = SERVICE.replace("com.example", "org.other").replace("@Service", "// @Service");
    assert_eq!(broken_rules(&methods("spring-boot", &elsewhere, 1)[0]), ["package", "import", "annotation"]);
}

#[test]
fn remarks_are_about_the_problems_that_they_name() {
    let text = "Solved problems 1-20. The statements of problems 3, 5 and 7-8 were not provided.\n\
                ### Problem 11\nI don't see a statement.\nMissing files: 13.txt\nProblem 15: I cannot solve this.";
    let named = |remarks: Remarks| (1..=20).filter(|&number| remarks.names(number)).collect::<Vec<_>>();
    assert_eq!(named(Remarks::missing_statement(text)), [3, 5, 7, 8, 11, 13]);
    assert_eq!(named(Remarks::declining(text)), [15]);
}

#[test]
fn a_body_of_nothing_but_a_comment_is_read_with_its_function() {
    let reply = "```python\ndef question_1():\n    # Your code here\n\n# Try it\nprint(question_1())\n```";
    let found = methods("python", reply, 1);
    assert_eq!(code(&found[0]), "def question_1():\n    # Your code here\n");
    assert_eq!(found[0].as_ref().unwrap().provenance.class, Class::Placeholder);
}
