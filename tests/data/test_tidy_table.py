import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from cannzoo import Curve, Experiment, InputError, load_data
from cannzoo.data import units, write_table

ALL_MODES = """\
mode,curve,stretch,stretch_2,shear,plane,nominal_stress [kPa],nominal_stress_2 [kPa],stress_error [Pa]
uniaxial,,0.8,,,,-3,,100
equibiaxial,,1.2,,,,4,,
uniaxial,,1.5,,,,5,,200
planar,,1.3,,,,3,1,
simple_shear,,,,0.1,,1,,
simple_shear,,,,0.2,31,2,,
biaxial,007,1.2,1.1,,,6,5,
"""
HEAD = "mode,stretch,nominal_stress [MPa]\n"


def test_all_five_modes(save):
    data = load_data(save(ALL_MODES))
    names = ["uniaxial", "equibiaxial", "planar", "simple_shear", "simple_shear 31", "007"]
    assert [curve.name for curve in data.curves] == names
    uniaxial, _, planar, shear, shear_31, biaxial = data.curves
    assert (data.unit, data.name, data.notes) == ("kPa", "test", ())
    assert [*uniaxial.amount, *uniaxial.stress, *uniaxial.stress_error] == approx([0.8, 1.5, -3, 5, 0.1, 0.2])
    assert (planar.stress_2, planar.stress_error) == ([1], None)
    assert (shear.plane, shear_31.plane, shear_31.amount) == ("12", "31", [0.2])
    assert [*biaxial.amount, *biaxial.stretch_2, *biaxial.stress, *biaxial.stress_2] == [1.2, 1.1, 6, 5]


def test_a_dataframe_reads_like_its_file(save):
    path = save(ALL_MODES.replace("007", "A"))
    frame = pd.read_csv(path)
    before = frame.copy()
    assert load_data(frame).table().equals(load_data(path).table())
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("heading", "value"),
    [
        ("strain", 0.5),
        ("log_strain", np.log(1.5)),
        ("Engineering Strain (%)", 50),
        ("STRAIN_PERCENT", 50),
        ("Strain (true) [mm/mm]", np.log(1.5)),
        ("Tensile strain (Extension) (%)", 50),
        ("Dehnung in %", 50),
        ("strain", "50 %"),
        ("λ [-]", 1.5),
    ],
)
def test_measures_of_strain(heading, value, save):
    data = load_data(save(f"mode,{heading},Cauchy stress / N/mm2\nuniaxial,{value},2\n"))
    assert data.curves[0].amount == approx([1.5])
    assert (data.curves[0].measure, data.to("kPa").curves[0].stress) == ("cauchy", [2000])


def test_labels_stay_text_and_survive_a_round_trip(tmp_path):
    names = ["=1+1", "'=quoted", "-x", "@a", 'a,"b"', "NA", "01", "1", "two\nlines", "λ1 = √λ2", "Total"]
    stretch = [1, 1 + 1 / 3]
    data = Experiment([Curve(name, "planar", stretch, [0, np.pi]) for name in names], "psi")
    write_table(data.table(), tmp_path / "out.csv")
    assert not pd.read_csv(tmp_path / "out.csv")["curve"].str.match(r"[=+\-@]").any()
    assert load_data(tmp_path / "out.csv").table().equals(data.table())
    with pytest.raises(InputError, match="already exists"):
        write_table(data.table(), tmp_path / "out.csv")
    stream = io.StringIO()
    write_table(data.table(), stream)
    assert stream.getvalue() == (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_sources_join_in_the_first_unit(save):
    a, b = (
        save(HEAD + "uniaxial,2,1\n", "a.csv"),
        save(HEAD.replace("MPa", "psi") + "uniaxial,2,1000\n", "b.csv"),
    )
    data = load_data([a, b])
    assert [curve.name for curve in data.curves] == ["uniaxial (a)", "uniaxial (b)"]
    assert data.curves[1].stress == approx([6.894757])
    assert data.notes == ("b: Stress was converted from psi to MPa.",)
    assert len(load_data(a, a).curves) == 2
    assert load_data(data) is data


def test_curves_may_differ_in_measure():
    curves = [Curve("a", "uniaxial", [2], [1]), Curve("b", "uniaxial", [2], [2], "cauchy")]
    again = load_data(Experiment(curves, "Pa").table())
    assert [(curve.measure, curve.stress[0]) for curve in again.curves] == [("nominal", 1), ("cauchy", 2)]


def test_states_alone_are_kept_whole_for_prediction(refusal):
    frame = pd.DataFrame({"stretch": 2 + np.sin(np.arange(3000))})
    data = load_data(frame, mode="planar", need_stress=False)
    assert (data.unit, data.series, list(data.curves[0].amount)) == ("", [], list(frame["stretch"]))
    assert "--column stress=" in refusal(frame, mode="planar")


def test_a_file_of_one_column(save):
    data = load_data(save("stretch\n1.5\n2\n"), mode="planar", need_stress=False)
    assert list(data.curves[0].amount) == [1.5, 2]


def test_unordered_tidy_data_keeps_its_order_and_loses_its_broken_row(save):
    data = load_data(save(HEAD + "uniaxial,1,0\nuniaxial,3,2\nuniaxial,2,1\nuniaxial,4,0.1\n"))
    assert list(data.curves[0].amount) == [1, 3, 2]
    assert len(data.notes) == 1


def test_labels_of_merged_cells(save):
    data = load_data(save(HEAD + "uniaxial,1,0\n,2,1\nPure shear,1,0\n,2,2\n"))
    assert [(curve.mode, curve.stress[-1]) for curve in data.curves] == [("uniaxial", 1), ("planar", 2)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HEAD + "uniaxial,1,0\ntorsion,2,1\n", "line 3: the mode 'torsion' is unknown"),
        (HEAD + "uniaxial,1,0\n\nuniaxial,2,NaN\n", "line 4: 'nominal_stress [MPa]' is empty or NaN"),
        (HEAD + "uniaxial,1,0\nuniaxial,2,inf\n", "line 3: 'inf'"),
        (HEAD + "uniaxial,1,0\nuniaxial,2.O,1\n", "line 3: '2.O' in column 'stretch' is not a number"),
        (HEAD + "uniaxial,1,0\nuniaxial,2,1\n,3,2\n", "the mode in line 4"),
        (
            HEAD + "uniaxial,0,0\nuniaxial,1,1\n",
            "line 2: the stretch is 0, but must be above 0. A stretch is 1",
        ),
        (HEAD + "uniaxial,0.1,0.5\nuniaxial,3,2\n", "really a strain"),
        (HEAD + "uniaxial,1,0\nuniaxial,0.8,1\n", "add --compression"),
        (HEAD + "uniaxial,1,0\nuniaxial,2,-1\n", "opposite sign"),
        (HEAD + "uniaxial,100,0\nuniaxial,200,1\n", "looks like a percentage"),
        (HEAD + "uniaxial,1,0,0,0\nuniaxial,1,5,0,3\n", "decimal commas"),
        (HEAD + "shear,1,0\n", "--mode simple_shear, or --mode planar"),
        (HEAD + "simple_shear,1.2,1\n", "--column shear="),
        (HEAD + "biaxial,1.2,1\n", "give --mode equibiaxial"),
        (HEAD + "uniaxial,1,0\n" + HEAD + "planar,2,1\n", "the header comes again"),
        (HEAD.replace("MPa", "bananas") + "uniaxial,2,1\n", "'bananas' is not a unit of stress"),
        (HEAD.replace("MPa", "mm") + "uniaxial,2,1\n", "'mm' is not a unit of stress"),
        (HEAD.replace("stretch", "strain") + "uniaxial,1,0\nuniaxial,2,1\n", "like a stretch"),
        (HEAD.replace("stretch", "strain") + "uniaxial,0,0\nuniaxial,50,1\n", "--strain-unit %"),
        (HEAD.replace("stretch", "strain") + "uniaxial,0,0\nuniaxial,-5,-1\n", "--strain-unit %"),
        (HEAD.replace("stretch", "strain [%]") + "uniaxial,0,0\nuniaxial,0.5,1\n", "looks like a fraction"),
        ("mode,stretch,strain,nominal_stress [Pa]\nuniaxial,2,0.7,1\n", "which of 2 columns"),
        ("mode,shear,plane,nominal_stress [Pa]\nsimple_shear,1,11,1\n", "the plane '11'"),
        ("mode,stretch,stretch_2,nominal_stress [Pa]\nplanar,2,1.5,1\n", "Call the mode biaxial"),
        ("mode,Strain,True stress [Pa]\nuniaxial,0.5,1\n", "engineering or true strain"),
        (HEAD, "no rows of numbers"),
        ("", "is empty"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(text, expected, save, refusal):
    message = refusal(save(text))
    assert "test.csv" in message
    assert expected in message


def test_an_incompressible_lateral_stretch_passes(save):
    data = load_data(save("mode,stretch,lateral strain,nominal_stress [Pa]\nuniaxial,4,-0.49,1\n"))
    assert data.curves[0].stretch_2 is None
    assert not data.compressible


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mode": "planar"}, "says that the mode is uniaxial"),
        ({"mode": "shear"}, "planar for pure shear"),
        ({"stress": "cauchy"}, "converts nothing"),
        ({"stress_unit": "N"}, "leave out --stress-unit"),
        ({"area": "12"}, "a number with a unit"),
        ({"length": "-3 mm"}, "above 0"),
        ({"cycle": 0}, "a whole number"),
        ({"columns": {"strech": 1}}, "one of the roles"),
        ({"columns": {"stretch": 9}}, "has no column '9'"),
        ({"colour": "red"}, "not an option"),
    ],
)
def test_options_that_are_wrong_or_contradict_the_file(options, expected, save, refusal):
    assert expected in refusal(save(HEAD + "uniaxial,2,1\n"), **options)


@pytest.mark.parametrize(
    "arguments",
    [
        ("torsion", [1], [0]),
        ("uniaxial", [0], [0]),
        ("uniaxial", [1], [np.nan]),
        ("uniaxial", [1, 2], [0]),
        ("uniaxial", ["a"], [0]),
        ("biaxial", [1], [0]),
    ],
)
def test_a_curve_checks_itself(arguments):
    with pytest.raises(InputError, match="Curve 'a'"):
        Curve("a", *arguments)


def test_units():
    assert units.quantity("2 GPa", "N/mm2") == 2000
    assert units.quantity("1in²", "mm^2") == approx(645.16)
    assert units.factor("kgf/cm2", "kpa") == approx(98.0665)
    assert units.factor("mPa", "MPa") == approx(1e-9)
    for text in ("2", "2 mm", "GPa", "1,5 GPa", "2 Pa**9**9**9", "1e999 Pa"):
        with pytest.raises(InputError, match="not a number with a unit"):
            units.quantity(text, "MPa")


def test_the_quick_units_agree_with_pint():
    for unit, (dimension, _) in units._USUAL.items():
        base = {"stress": "Pa", "force": "N", "length": "m", "area": "m^2"}[dimension]
        assert units.factor(unit, base) == approx(units._registry().Quantity(1, unit).m_as(base))
