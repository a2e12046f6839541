use crate::interest::{Region, Role, Script, Source};

const HEADER: &str = "step,id,kind,x_lo,x_hi,y_lo,y_hi\n";

#[test]
fn columns_and_rows_come_in_any_order_and_a_dimension_may_be_left_out() {
    let plain = Script::parse("a", &format!("{HEADER}3,1,update,0.5,2,,\n5,1,subscription,-1,2,,"))
        .unwrap();
    let other = "Kind;ID;x_hi;x_lo;Step\r\nSubscription;1;2;-1;5\r\nupdate;1.0;2;0,5;3\r\n";
    assert_eq!(Script::parse("b", other).unwrap(), plain);
    let noted = "My regions\nstep,id,kind,x_lo,x_hi,y_lo,y_hi,note\n3,1,update,0.5,2,,,hi";
    assert_eq!(Script::parse("c", noted).unwrap().all(0), plain.all(0));
    assert_eq!((plain.first_step(), plain.steps(), plain.all(1)), (3, 3, vec![]));
    assert_eq!(plain.all(0), [(Role::Update, 1, Region::EVERYWHERE.with(0, 0.5..2.0))]);
}

#[test]
fn ids_may_be_names_and_a_title_needs_no_header() {
    let text = "Day 2\n0,tank,update,0,1,,\n0,radar,subscription,0,1,,\n1,tank,update,1,2,,";
    let script = Script::parse("a", text).unwrap();
    let names = |step| Vec::from_iter(script.all(step).iter().map(|it| script.name(it.1).unwrap()));
    assert_eq!((names(0), names(1)), (vec!["tank", "radar"], vec!["tank"]));
}

#[test]
fn an_error_names_the_place_the_region_and_the_cause() {
    let cases = [
        ("0,7,update,2,2,0,1", "line 2, column 12: update region 7: the x range 2.0..2.0 is empty"),
        ("0,7,update,0,1,3,1", "column 16: update region 7: the y range 3.0..1.0 is reversed"),
        ("0,7,update,NaN,1,0,1", "update region 7: the x range NaN..1.0 holds a NaN"),
        ("0,7,update,0,,0,1", "`x_hi` must be a number in update region 7, not \"\""),
        ("0,7,aura,0,1,0,1", "`kind` must be `update` or `subscription`, not \"aura\""),
        ("0,7,update,0,1", "the row ends before its `y_lo`"),
        ("0,7,update,0,1,0,1,9", "\"9\" is beyond the last column"),
        (
            "0,7,update,0,1,0,1\n0,7,update,0,1,0,1",
            "update region 7 is in step 0 already, at line 2",
        ),
        ("0,7,update,,,,\n9999999,7,update,,,,", "steps 0 to 9999999 are more than 1000000"),
        ("0,1.5,update,,,,", "`id` must be a whole number from 0, or a name, not \"1.5\""),
        ("0,1,update,,,,\n0,2,update,,,,\n0,x,update,,,,", "mend it, or give them all a letter"),
        (
            "0,a,update,,,,\n1,A,update,,,,",
            "from \"a\" at line 2; spell them alike, or further apart",
        ),
        ("x,y,z", "the row ends before its `x_lo`"),
        ("", "it lists no regions"),
    ];
    for (rows, cause) in cases {
        let error = Script::parse("a.csv", &format!("{HEADER}{rows}")).unwrap_err().to_string();
        assert!(error.starts_with("a.csv: ") && error.ends_with(cause), "{error}");
    }
    let error = Script::parse("a.csv", "step,id,kind,x_lo,x_hi,y_lo\n").unwrap_err();
    assert_eq!(error.cause(), "the header lacks `y_hi`");
    let error = Script::parse("a.csv", "step,id,kind,x_lo,x_hi,ylo,yhi\n").unwrap_err();
    assert_eq!(error.cause(), "unknown column \"ylo\"; did you mean `y_lo`?");
}
