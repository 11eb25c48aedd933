//! `lexdrift demo` and `lexdrift completions`, which need nothing.

use itertools::Itertools;

use crate::support::{Desk, assert_says};

#[test]
fn one_word_drifts_while_the_others_stay_calm() {
    let output = Desk::new().run("demo --exit --metrics 127.0.0.1:0 --page 127.0.0.1:0");
    assert_says(&output, &["synthetic", "http://127.0.0.1:", "battery"]);
    let statuses = |word| {
        let rows = output.lines().filter_map(|line| line.split_whitespace().next_tuple());
        rows.filter(|(name, _)| *name == word).map(|(_, status)| status).collect_vec()
    };
    let charge = statuses("charge");
    assert_eq!([charge[0], charge[1], charge[3]], ["stable", "stable", "drifted"], "{output}");
    assert_eq!([statuses("order"), statuses("account")], [["stable"; 4]; 2], "{output}");
}

#[test]
fn bash_completes_commands_and_options() {
    let desk = Desk::new();
    desk.write("script", desk.run("completions bash"));
    let ask = "source ./script; COMP_WORDS=(lexdrift compare --fail); COMP_CWORD=2; \
               _lexdrift lexdrift --fail compare; echo ${COMPREPLY[@]}";
    let mut bash = std::process::Command::new("bash");
    let answer = bash.current_dir(desk.path("")).args(["-c", ask]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&answer.stdout), "--fail-on-drift\n");
}
