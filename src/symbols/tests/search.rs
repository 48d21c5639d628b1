//! Where PDBs are found.

use super::*;
use crate::symbols::modules::read_first_match;
use crate::symbols::search::{Places, folders_of_symbol_path};

/// Where `App.pdb` is found for `traces/a.etl`, with `store` on the search path.
fn find(folder: &TempDir) -> Result<String, Missing> {
    let places = Places::new(&[folder.path().join("traces/a.etl")], &[folder.path().join("store")]);
    let id = Fixture::full().id("App.pdb");
    let (found, functions) = read_first_match(&id, &[CHECKOUT], &places, &Symbols::for_tests(&[]).worker)?;
    assert_eq!(functions, [["checkout"]]);
    Ok(found.to_string()[folder.path().as_os_str().len() + 1..].replace('\\', "/").to_lowercase())
}

#[test]
fn every_layout_is_found_in_any_letter_case() {
    let pdb = Fixture::full();
    let key = pdb.key().to_string().to_lowercase();
    for path in [
        "traces/app.PDB".to_owned(),
        format!("traces/symbols/app.pdb/{key}/app.pdb"),
        format!("traces/a.etl.NGENPDB/App.pdb/{key}/App.pdb"),
        "store/App.pdb".to_owned(),
        format!("store/App.pdb/{}/App.pdb", pdb.key()),
        format!("store/ap/APP.PDB/{key}/app.pdb"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        write(&folder, "store/index2.txt", b"");
        write(&folder, &path, &pdb.bytes);
        assert_eq!(find(&folder).unwrap(), path.to_lowercase());
    }
}

#[test]
fn a_zip_s_member_is_found_past_one_of_another_build() {
    let (folder, pdb, other) = (tempfile::tempdir().unwrap(), Fixture::full(), Fixture::publics());
    let members =
        [(r"symbols\app.pdb\1\app.pdb", &other.bytes[..]), (r"symbols\app.pdb\2\app.pdb", &pdb.bytes)];
    write(&folder, "traces/a.etl", &crate::formats::tests::archives::zip(&members));
    assert_eq!(find(&folder).unwrap(), "traces/a.etl/symbols/app.pdb/2/app.pdb");
}

#[test]
fn the_search_goes_on_past_a_refused_file_and_gives_the_most_telling_reason() {
    let (folder, pdb) = (tempfile::tempdir().unwrap(), Fixture::full());
    let reason = || find(&folder).unwrap_err().to_string();
    assert_eq!(reason(), "not found");
    write(&folder, "traces/App.pdb", &Fixture::publics().bytes);
    assert!(reason().ends_with(&format!("App.pdb is of another build, {}", Fixture::publics().key())));
    write(&folder, &format!("store/App.pdb/{}/App.pd_", pdb.key()), b"MSCF");
    assert!(reason().contains("App.pd_ is compressed"));
    write(&folder, &format!("store/App.pdb/{}/App.pdb", pdb.key()), &pdb.bytes);
    assert!(find(&folder).unwrap().starts_with("store/"));
}

#[test]
fn a_symbol_path_gives_its_folders_and_no_server() {
    let path = r#"C:\own; "D:\a b" ;;cache*C:\cache;SRV*C:\one*\\share\two*https://server/x;srv*http://server;symsrv*symsrv.dll*E:\three*;srv"#;
    let expected = [r"C:\own", r"D:\a b", r"C:\cache", r"C:\one", r"\\share\two", r"E:\three", "srv"];
    assert_eq!(folders_of_symbol_path(path), expected.map(PathBuf::from));
}

#[test]
fn a_name_from_a_trace_is_one_plain_file_name_or_nothing() {
    let name = |path: &str| PdbId::new(path, Key::new(Uuid::nil(), 1)).map(|id| id.name().to_owned());
    for path in [r"D:\out\a.pdb", "../../a.pdb", "/etc/a.pdb", r"\\host\share/a.pdb"] {
        assert_eq!(name(path).as_deref(), Some("a.pdb"));
    }
    let long = "a".repeat(256);
    for path in
        ["", ".", "..", "a/..", "a/", ".. ", "C:a.pdb", "a.pdb:x", "a\0b", "a\nb", "NUL.pdb", "com1", &long]
    {
        assert_eq!(name(path), None, "{path}");
    }
    assert!(name("combase.pdb").is_some() && name("console.pdb").is_some());
}
