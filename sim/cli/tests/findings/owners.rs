//! Owners' texts from a spreadsheet.

use super::*;

const FROM: &str = "strategies_from = { file = 'owners.csv', weight = 'count', group = 'language' }";
const CSV: &str = "text,count,language\nBuy dips.,4,en\n\"Hold, then \"\"sell\"\".\",2,en\n不要交易。,2,zh\n";
const PROMPTS: [(&str, &str); 2] = [("old", "Trade."), ("new", "Obey.")];

fn with_owners(server: &Server, csv: impl AsRef<[u8]>) -> Project {
    let project = project(server, &PROMPTS, FROM);
    project.write("owners.csv", csv);
    project
}

#[test]
fn each_text_gets_its_share_of_the_vaults_and_the_one_that_changed_comes_first() {
    let server = waiting(|text| if text.contains("Obey") && text.contains("不要") { 1.0 } else { 0.3 });
    let project = with_owners(&server, CSV);
    let printed = project.run(&format!("compare s.toml {FAST} --out c")).ok().stdout;
    let result = project.read_json("c/comparison.json");
    let first = &result["strategies"][0];
    assert_eq!([&first["variant"], &first["text"], &first["group"]], ["new", "不要交易。", "zh"]);
    assert_eq!(
        (&first["vaults"], &first["metrics"]["paralysis"], &first["change"]["stands_out"]),
        (&2.into(), &1.0.into(), &true.into())
    );
    assert_eq!(result["strategy_groups"][0]["group"], "zh");
    let vaults = |text: &str| {
        rows(&result["strategies"]).iter().find(|row| row["text"] == text).unwrap()["vaults"].clone()
    };
    assert_eq!([vaults("Buy dips."), vaults("Hold, then \"sell\".")], [4, 2]);
    assert_has(printed, "不要交易。");
    assert_has(project.read("c/report.html"), "stands out");

    std::fs::remove_file(project.path("owners.csv")).unwrap();
    let again =
        project.run("run c/runs/new/seed-1/scenario.toml --chain native --offline --json").ok().json();
    assert_eq!(again["digest"], project.read_json("c/runs/new/seed-1/summary.json")["digest"]);
}

#[test]
fn a_file_as_spreadsheets_save_it_gives_the_same_texts() {
    let server = waiting(|_| 0.5);
    let texts = |csv: Vec<u8>| {
        with_owners(&server, csv).run("run s.toml --chain native --json").ok().json()["strategies"].clone()
    };
    let by_semicolons = "Language;Text;Count\r\nen;Buy dips.;4,0\r\nen;\"Hold, then \"\"sell\"\".\";2\r\nzh;不要交易。;2\r\n;;\r\n";
    let by_tabs = by_semicolons.replace(';', "\t");
    let as_utf16 = format!("\u{feff}{by_tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = texts(CSV.into());
    assert_eq!(rows(&clean).len(), 3);
    for saved in [
        format!("\u{feff}{}", CSV.replace('\n', "\r\n")).into(),
        format!("sep=;\r\n{by_semicolons}").into(),
        as_utf16,
        format!("Our owners\n\n{CSV}Total,8,\n").into(),
    ] {
        assert_eq!(texts(saved), clean);
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_line() {
    let server = waiting(|_| 0.5);
    for (csv, fault) in [
        ("txt,count,language\na,1,en", "has no column `text`"),
        ("text,count,language\na,1,en\nb,many,en", "owners.csv has the weight \"many\""),
        ("text,count,language\na, b,1,en", "line 2 of"),
        ("text,count,language\n\"a,1,en\nb,1,en\n", "never closed"),
        ("text;count;language\na;1.200;en", "may mark thousands or decimals"),
        ("text,count,language\n", "has no texts"),
    ] {
        with_owners(&server, csv).run("validate s.toml").exits(2).says(fault);
    }
}
