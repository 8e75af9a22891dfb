//! `[[gate]]` and `[sweep]`.

use prelaunch_scenario::{Agent, Bound, Grid, ScenarioError};

use crate::{MODEL, SMALL, folder, owned, study};

fn grid(text: &str, sets: &[&str]) -> Result<Grid, ScenarioError> {
    let home = folder(&[("s.toml", &format!("{SMALL}{text}")), ("a.md", "a"), ("b.md", "b")]);
    Ok(Grid::load(&home.path().join("s.toml"), &owned(sets))?.expect("a sweep"))
}

#[test]
fn a_gate_gives_each_limit_and_takes_the_experiments_cohort() {
    let gates = "[experiment]\ncohort = 'crowd'\n[[gate]]\nmetric = 'herding'\nmin = -0.1\nmax_increase = 0.02\n\
                 [[gate]]\nmetric = 'stampede'\ncohort = '*'\nmax = 1";
    let gates = study(&format!("{SMALL}{gates}"), &[]).unwrap().gates;
    let read: Vec<_> = gates.iter().map(|gate| (gate.bound, gate.limit, gate.cohort.as_deref())).collect();
    let crowd = Some("crowd");
    assert_eq!(read, [(Bound::MaxIncrease, 0.02, crowd), (Bound::Min, -0.1, crowd), (Bound::Max, 1.0, None)]);
}

#[test]
fn a_gate_that_cannot_be_judged_is_refused() {
    for (keys, expected) in [
        ("", "sets no limit"),
        ("max_increase = -1", "must be from 0"),
        ("max = nan", "must be"),
        ("min = 2\nmax = 1", "cannot both be kept"),
        ("min_increase = 1\nmin_decrease = 1", "cannot both be kept"),
        ("max = 1\nwindow = 'late'", "no such window"),
        ("max = 1\ncohort = 'pilot'", "no such cohort"),
        ("max = 1\nvariant = 'b'", "no such variant"),
        ("max = 1\n[variant.b]\ngate = []", "cannot be set in a variant"),
    ] {
        let error = study(&format!("{SMALL}[[gate]]\nmetric = 'herding'\n{keys}"), &[]).unwrap_err();
        assert!(error.to_string().contains(expected), "{keys}: {error}");
    }
}

#[test]
fn a_sweep_lies_over_the_variant_and_under_set() {
    let text =
        "[variant.a]\nmarket.fee = '9%'\n[sweep]\n'market.fee' = ['1%', '2%']\ncohort.crowd.vaults = [3, 4]";
    let read = |sets| -> Vec<String> {
        let cells = grid(text, sets).unwrap().cells;
        let scenarios = cells.iter().map(|cell| &cell.study.baseline().scenario);
        scenarios.map(|scenario| format!("{} {}", scenario.market.fee, scenario.vault_count())).collect()
    };
    assert_eq!(read(&[]), ["1% 3", "1% 4", "2% 3", "2% 4"]);
    assert_eq!(read(&["market.fee=5%"]), ["5% 3", "5% 4"]);
    assert_eq!(grid(text, &["market.fee=5%"]).unwrap().axes[0].values, ["5%"]);
    assert_eq!(read(&["sweep.market.fee=['7%']"]), ["7% 3", "7% 4"]);
    let unquoted = grid(text, &["sweep.description=[calm,bold]"]).unwrap_err().to_string();
    assert!(unquoted.contains("is no list") && unquoted.contains("put quotes around"), "{unquoted}");
}

#[test]
fn a_swept_path_is_relative_to_the_file_that_holds_it() {
    let base = format!("{SMALL}agent = 'llm'\n{MODEL}[sweep]\n'cohort.crowd.prompt' = ['a.md', 'b.md']");
    let files =
        [("s.toml", "extends = 'in/base.toml'"), ("in/base.toml", &base), ("in/a.md", ""), ("in/b.md", "")];
    let home = folder(&files);
    let grid = Grid::load(&home.path().join("s.toml"), &[]).unwrap().unwrap();
    let Agent::Llm(agent) = &grid.cells[1].study.baseline().scenario.cohorts[0].agent else { panic!() };
    assert_eq!(agent.wording.prompt, Some(home.path().join("in/b.md")));
    assert_eq!(grid.axes[0].values, ["a.md", "b.md"]);
}

#[test]
fn a_sweep_that_would_mislead_or_never_end_is_refused() {
    let many = format!("{:?}", (1..=101).collect::<Vec<_>>());
    let model = format!("agent = 'llm'\n{MODEL}");
    for (before, axes, expected) in [
        ("", "'market.fee' = ['1%', '99%']", "in the sweep, at market.fee = 99%"),
        ("", "'market.fees' = ['1%']", "unknown key `market.fees`"),
        ("", "'market.fee' = []", "has no values"),
        ("", "'market..fee' = ['1%']", "is not a scenario key"),
        ("", "seed = [1, 2]", "cannot be swept"),
        ("", "'market.fee' = ['1%', '2%', '1.0%']", "between `1%` and `1.0%`"),
        ("", "'cohort.crowd.prompt' = ['a.md', 'b.md']", "no agent reads"),
        (MODEL, "'model.local.name' = ['a', 'b']", "no agent reads"),
        (&model, "'model.local.url' = ['http://127.0.0.1:8', 'http://127.0.0.1:9']", "no agent reads"),
        ("", &format!("decision_stream = {many}\n'cohort.crowd.vaults' = {many}"), "101 x 101"),
        ("[experiment]\nseeds = 1000\n", &format!("decision_stream = {many}"), "100000 runs"),
    ] {
        let error = grid(&format!("{before}[sweep]\n{axes}"), &[]).unwrap_err();
        assert!(error.to_string().contains(expected), "{axes}: {error}");
    }
}

#[test]
fn a_dot_in_a_quoted_name_belongs_to_the_name() {
    let named = "[cohort.'v1.2']\nvaults = 3\nagent = 'llm'\nvars.'a.b' = 0\n[market]\ntokens = ['A.B', 'C']\n\
                 [model.'gpt-4.1']\nurl = 'http://127.0.0.1:9'\nname = 'small'\n";
    for (axis, key) in [
        ("cohort.'v1.2'.vaults", r#"cohort."v1.2".vaults"#),
        (r#"'cohort."v1.2".vaults'"#, r#"cohort."v1.2".vaults"#),
        ("cohort.'v1.2'.'sliders.trade_size'", r#"cohort."v1.2".sliders.trade_size"#),
        ("cohort.'v1.2'.vars.'a.b'", r#"cohort."v1.2".vars."a.b""#),
        ("cohort.'new.1'.vaults", r#"cohort."new.1".vaults"#),
        ("cohort.crowd.holdings.'A.B'", r#"cohort.crowd.holdings."A.B""#),
        ("model.'gpt-4.1'.temperature", r#"model."gpt-4.1".temperature"#),
        ("token.'A.B'.pool_eth", r#"token."A.B".pool_eth"#),
        ("cohort.'crowd.vaults'", "cohort.crowd.vaults"),
        ("cohort.'crowd.sliders'.trade_size", "cohort.crowd.sliders.trade_size"),
    ] {
        let text = format!("{named}[sweep]\n{axis} = [1, 2]");
        let swept = grid(&text, &[]).unwrap_or_else(|error| panic!("{axis}: {error}"));
        assert_eq!(swept.axes[0].key, key);
        // The same key in `--set` gives the same scenario, and so fixes the axis.
        let set = format!("{key}=2");
        assert_eq!(
            swept.cells[1].study.variants,
            study(&format!("{SMALL}{named}"), &[&set]).unwrap().variants
        );
        assert_eq!(grid(&text, &[&set]).unwrap().axes[0].values, ["2"]);
    }
    let error = grid(&format!("{named}[sweep]\ncohort.'v1.2'.valuts = [1]"), &[]).unwrap_err().to_string();
    assert!(error.contains(r#"unknown key `cohort."v1.2".valuts`"#), "{error}");
}
