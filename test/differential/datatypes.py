"""The column types, each with ways to make ordinary values and a list of awkward ones."""

from dataclasses import dataclass

from harness.installation import has_icu

CASELESS = "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
STAND_INS = dict.fromkeys(("caseless", "en-x-icu", "sv-x-icu", "tr-x-icu"), 'FROM "C"')
COLLATIONS = {"caseless": CASELESS} if has_icu() else STAND_INS
PRELUDE = [
    "CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad')",
    "CREATE DOMAIN quantity AS int",
    *(f'CREATE COLLATION "{name}" {definition}' for name, definition in COLLATIONS.items()),
]


@dataclass(frozen=True)
class DataType:
    name: str
    # Types of one family fit the same places in expressions.
    family: str
    # SQL for a value, from a bigint {k} of 0 to 100,000 and its hash {h}, which is not negative.
    spreads: tuple[str, ...]
    # Values that need care but overflow nothing, and values at the type's limits.
    oddities: tuple[str, ...] = ()
    extremes: tuple[str, ...] = ()


def literal(value: str | None, type_name: str) -> str:
    quoted = "NULL" if value is None else "'" + value.replace("'", "''") + "'"
    return f"{quoted}::{type_name}"


def integer(name: str, bits: int, *spreads: str) -> DataType:
    limit = 2 ** (bits - 1)
    extremes = tuple(str(n) for n in (-limit, -limit + 1, limit - 2, limit - 1))
    return DataType(name, "int", ("{k} % 100", *spreads), ("0", "1", "-1", "-3"), extremes)


def timestamp(name: str) -> DataType:
    spreads = (
        # The first three cross changes to and from summer time.
        "'2024-03-09 20:00'::TYPE + {k} * interval '37 seconds'",
        "'2023-10-28'::TYPE + {h} % 20000 * interval '1 minute'",
        "'2023-01-01'::TYPE + {h} % 70000000 * interval '1.000001 seconds'",
        "'1999-12-30'::TYPE + {k} * interval '1 hour'",
        "'1880-01-01'::TYPE + {h} % 6000000 * interval '1000.5 seconds'",
    )
    oddities = (
        *("2000-01-01", "1999-12-31 23:59:59.999999", "1970-01-01", "1969-12-31 23:59:59.5"),
        *("2024-03-10 02:30", "2024-03-10 07:00", "2024-11-03 05:30", "2024-11-03 06:00"),
        *("2024-02-29 12:00", "2011-12-30 10:00", "2018-11-04 03:00", "2024-10-05 15:30"),
    )
    extremes = ("infinity", "-infinity", "4713-01-05 BC", "0001-01-01", "294276-12-29")
    return DataType(name, name, tuple(s.replace("TYPE", name) for s in spreads), oddities, extremes)


# Ordinary floats stay within this, which bounds the rounding error of their sums.
FLOAT_BOUND = 1000
FLOAT_SPREADS = ("{k} / 100.0", "{h} % 200000 / 100.0 - 1000", "{h} / 1e16::float8", "{k} % 50")
FLOAT_ODDITIES = ("0", "-0", "0.5", "-2.5", "0.1", "NaN", "Infinity", "-Infinity")
TEXT_SPREADS = (
    "'k' || lpad({k}::text, 6, '0')",
    "left(md5({k}::text), ({h} % 20)::int)",
    "(ARRAY['pear', 'Plum', 'Zinc', 'äpfel', 'Éclair', '日本', 'a b', 'AB'])[1 + {h} % 8] || {k}",
    "'https://' || {h} % 7 || '.example/a_' || {k} || '/b%?q=' || {h} % 1000",
    "({h} % 2000 - 1000)::text",
)
TEXT_ODDITIES = (
    *("", " ", "a", "A", "a ", "ab", "aB", "ß", "İ", "ǅ", "é", "e\u0301", "😀", "%", "_", "\\"),
    *("it's", "a/b//c", "12"),
)
TEXT_EXTREMES = ("x" * 39 + "a", "x" * 39 + "b", "\U0010ffff", "é" * 40)
NUMERIC_SPREADS = (
    "{k}",
    "{h} % 100000 * 0.01",
    "round(({h} % 2000 - 1000) / 8.0, ({h} / 2000 % 5)::int)",
    "{h} * 1234567.891",
    "{k} / 7.0",
)

NATIVE_TYPES = [
    DataType("boolean", "bool", ("{h} % 2 = 0", "{k} > 2", "{h} % 50 = 0")),
    integer("smallint", 16, "{h} % 200 - 100", "{k} / 4"),
    integer("int", 32, "{k}", "{h} % 2000 - 1000", "{k} * 1000 + 7", "{h} % 4294967296 - 2^31"),
    integer("bigint", 64, "{k} - 50", "{k} * 3000000000", "({h} - 4611686018427387904) * 2"),
    integer("quantity", 32, "{k}"),
    DataType("real", "float", FLOAT_SPREADS, FLOAT_ODDITIES, ("3.4e38", "-3.4e38", "1e-45")),
    DataType(
        "float8",
        "float",
        FLOAT_SPREADS,
        FLOAT_ODDITIES,
        ("1.7976931348623157e308", "-1e308", "5e-324", "9007199254740993", "1e19"),
    ),
    DataType(
        "numeric(12,2)",
        "numeric",
        ("{k} * 0.25", "{h} % 200000 * 0.01 - 1000", "{h} % 10"),
        ("0", "0.01", "-0.5", "2.5"),
        ("NaN", "9999999999.99", "-9999999999.99"),
    ),
    DataType("numeric(38,10)", "numeric", NUMERIC_SPREADS, ("0", "1e-10"), ("9" * 28, "NaN")),
    DataType(
        "numeric",
        "numeric",
        NUMERIC_SPREADS,
        ("0", "0.000", "1", "1.0", "1.00", "-2.5", "1e-20"),
        ("NaN", "Infinity", "-Infinity", "1e100", "-1e-100", "9" * 38, str(2**127), str(-(2**63))),
    ),
    DataType(
        "date",
        "date",
        ("'2023-12-25'::date + {k}::int", "'1960-01-01'::date + ({h} % 30000)::int"),
        ("2000-01-01", "1999-12-31", "2024-02-29", "2024-03-10"),
        ("infinity", "-infinity", "4713-01-01 BC", "5874897-12-31"),
    ),
    timestamp("timestamp"),
    timestamp("timestamptz"),
    DataType("text", "text", TEXT_SPREADS, TEXT_ODDITIES, (*TEXT_EXTREMES, "long " * 60)),
    DataType("varchar(40)", "text", TEXT_SPREADS, TEXT_ODDITIES, TEXT_EXTREMES),
    DataType(
        "uuid",
        "uuid",
        ("md5({k}::text)", "lpad(to_hex({k}), 32, '0')"),
        ("0" * 32, "f" * 32, "8" + "0" * 31, "0" * 16 + "8" + "0" * 15),
    ),
]

OTHER_TYPES = [
    DataType(
        "jsonb",
        "jsonb",
        ("jsonb_build_object('n', {k}, 's', 'v' || {h} % 5, 'a', ARRAY[{h} % 3, 1])",),
        ("null", "{}", "[]", '{"n": 1.0}', '{"n": 1.00}', '{"n": null, "s": "é"}', '"s"'),
    ),
    DataType(
        "int[]",
        "ints",
        ("(ARRAY[{k}, {h} % 5, {h} % 3])[1:{h} % 4]",),
        ("{}", "{NULL}", "{1,1,NULL}", "{{1,2},{3,4}}", "[0:1]={1,2}"),
    ),
    DataType(
        "text[]",
        "texts",
        ("(ARRAY['t' || {h} % 7, 'u' || {k}, 'a'])[1:{h} % 4]",),
        ("{}", "{NULL,a}", '{"",é}'),
    ),
    DataType("interval", "interval", ("{k} % 1000 * interval '1 minute'",), ("1 day", "24 hours")),
    DataType('text COLLATE "caseless"', "caseless", ("chr(97 + ({k} % 5)::int)",), ("A", "B", "")),
    DataType("char(4)", "char", ("left(md5({k}::text), ({h} % 5)::int)",), ("a", "a ", " a", "é")),
    DataType("bytea", "bytea", ("int8send({k})",), ("", "\\x00", "\\x0000", "\\xff")),
    DataType("inet", "inet", ("'10.0.0.0'::inet + {k}",), ("::1", "10.0.0.0/8")),
    DataType("mood", "mood", ("(enum_range(NULL::mood))[1 + {k} % 3]",)),
]

NATIVE_FAMILIES = sorted({kind.family for kind in NATIVE_TYPES})
FAMILY_TYPES = {
    family: [kind for kind in NATIVE_TYPES + OTHER_TYPES if kind.family == family]
    for family in (kind.family for kind in NATIVE_TYPES + OTHER_TYPES)
}
