"""Random documents, arrays and places, and conditions on them that term indexes can serve."""

import json
from collections.abc import Callable
from random import Random

from psycopg.sql import Literal

WORDS = ["cat", "cats", "Catalog", "dog", "running", "ran", "the", "ÉTÉ", "été", "straße", "x"]
WORDS += ["a1b2", "co-op", "50%", "snake_case", "İstanbul", "日本語", "http://a.example/b", "42"]
KEYS = ["a", "b", "cat", "", "é", "k" * 200]
SCALARS = [None, True, False, 0, 1, 1.0, 1.5, -3, 10**30, "1", "true", "cat", "a", "", "v" * 200]
LONGITUDES = [-180, -179.99, -0.01, 0, 0.01, 12.5, 179.99, 180]
LATITUDES = [-90, -89.99, -0.01, 0, 45, 89.99, 90]
ELEMENTS = {
    "text[]": ["a", "b", "B", "", "é", "long" * 50],
    "varchar[]": ["a", "b", "c"],
    "bigint[]": ["0", "1", "-1", "7", "5000000000"],
    "numeric[]": ["1", "1.0", "2.5", "NaN", "0"],
    "float8[]": ["0", "-0", "1.5", "NaN"],
    "mood[]": ["sad", "fine", "glad"],
}


def quoted(value: object) -> str:
    return Literal(value).as_string()


def sentence(random: Random) -> str:
    return random.choice([" ", ", ", ""]).join(random.choices(WORDS, k=random.randrange(6)))


def document(random: Random, depth: int = 0) -> object:
    kind = random.random()
    if depth == 3 or kind < 0.15 + 0.3 * depth:
        return random.choice(SCALARS)
    items = [document(random, depth + 1) for _ in range(random.randrange(4))]
    return items if kind > 0.85 else {random.choice(KEYS): item for item in items}


def array(random: Random, type_name: str) -> str:
    items = random.choices([*ELEMENTS[type_name] * 3, None], k=random.randrange(4))
    return f"ARRAY[{', '.join(map(quoted, items))}]::text[]::{type_name}"


def place(random: Random) -> tuple[float, float]:
    """Mostly at the poles, the date line and the zero lines, or beside them."""
    spread = random.choice([0, 0, 1e-9, 0.001, 0.1, 30])
    x = random.choice(LONGITUDES) + random.uniform(-spread, spread)
    y = random.choice(LATITUDES) + random.uniform(-spread, spread)
    return max(-180, min(x, 180)), max(-90, min(y, 90))


def point(random: Random) -> str:
    if random.random() < 0.02:
        return random.choice(["point(190, 5)", "point(0, -91)", "point('NaN', 0)"])
    return "point({!r}, {!r})".format(*place(random))


def geography(random: Random) -> str:
    if random.random() < 0.02:
        return random.choice(["'LINESTRING(0 0, 13 45)'::geography", "'POINT EMPTY'::geography"])
    return "'POINT({:.12f} {:.12f})'::geography".format(*place(random))


def tsquery(random: Random, depth: int = 0) -> str:
    if depth == 3 or random.random() < 0.4:
        return f"'{random.choice(WORDS)}'" + random.choice(["", "", "", ":*", ":A", ":D"])
    operator = random.choice(["&", "&", "|", "|", "<->", "& !", "| !"])
    negation = random.choice(["", "", "", "!"])
    return f"{negation}({tsquery(random, depth + 1)} {operator} {tsquery(random, depth + 1)})"


def fragment(random: Random) -> str:
    text = random.choice(WORDS) + random.choice(["", " "]) + random.choice(WORDS)
    start = random.randrange(3)
    return text[start : start + random.randrange(2, 9)]


def match_words(random: Random, column: str) -> str:
    query = f"to_tsquery('english', {quoted(tsquery(random))})"
    return random.choice(
        [
            f"to_tsvector('english', {column}) @@ {query}",
            f"{query} @@ to_tsvector({column})",
            f"{column} @@ {query}",
            f"to_tsvector('simple', {column}) @@ {query}",
        ]
    )


def match_vector(random: Random, column: str) -> str:
    return f"{column} @@ to_tsquery('english', {quoted(tsquery(random))})"


def match_pattern(random: Random, column: str) -> str:
    one, two, three = (fragment(random) for _ in range(3))
    if random.random() < 0.5:
        pattern = random.choice([f"%{one}%", f"{one}%{two}%", f"%{one}_{two}", one, f"{one}%"])
        return f"{column} {random.choice(['LIKE', 'ILIKE'])} {quoted(pattern)}"
    pattern = random.choice([one, f"({one}|{two}).*{three}", f"^{one}|{two}$", f"({one})?{two}"])
    return f"{column} {random.choice(['~', '~*'])} {quoted(pattern)}"


def match_json(random: Random, column: str) -> str:
    key, inner = random.choices(KEYS, k=2)
    keys = f"ARRAY[{', '.join(map(quoted, random.choices(KEYS, k=random.randrange(3))))}]::text[]"
    value = json.dumps(random.choice(SCALARS))
    text = quoted(random.choice([value.strip('"'), value.strip('"'), "[]", "1e0", "01"]))
    path = f"$.{json.dumps(key)}" + random.choice(["", "[*]", f".{json.dumps(inner)}", ".*"])
    return random.choice(
        [
            f"{column} @> {quoted(json.dumps(document(random, 1)))}",
            f"{quoted(f'{{{json.dumps(key)}: {value}}}')} <@ {column}",
            f"{column} ? {quoted(key)}",
            f"{column} ?| {keys}",
            f"{column} ?& {keys}",
            f"{column} @? {quoted(f'{path} ? (@ == {value} || @ == 1)')}",
            f"{column} @@ {quoted(f'{path} {random.choice(COMPARISONS)} {value}')}",
            f"{column} ->> {quoted(key)} = {text}",
            f"{column} ->> {quoted(key)} IN ({text}, 'cat', NULL)",
            f"{text} = {column} -> {quoted(key)} ->> {quoted(inner)}",
        ]
    )


COMPARISONS = ["==", "==", "!=", ">"]


def match_array(random: Random, column: str, type_name: str) -> str:
    other = array(random, type_name)
    operator = random.choice(["&&", "@>", "<@"])
    element = random.choice(ELEMENTS[type_name])
    element = element if type_name == "bigint[]" else quoted(element)
    return random.choice(
        [
            f"{column} {operator} {other}",
            f"{other} {operator} {column}",
            f"{element} = ANY({column})",
        ]
    )


def match_point(random: Random, column: str) -> str:
    miles = random.choice(["0", "0.001", "1", "10", "700", "12436", "-1", "'NaN'"])
    box = f"box({point(random)}, {point(random)})"
    return random.choice(
        [
            f"{column} <@> {point(random)} <= {miles}",
            f"{miles} > ({point(random)} <@> {column})",
            f"{column} <@ {box}",
            f"{box} @> {column}",
        ]
    )


def match_geography(random: Random, column: str) -> str:
    operands = ", ".join(random.sample([column, geography(random)], 2))
    metres = random.choice([0, 1, 1110, 1200, 5e4, 5e6, 2.1e7])
    return f"ST_DWithin({operands}, {metres}, {random.choice(['true', 'false'])})"


Value = Callable[[Random], str]
Condition = Callable[[Random, str], str]


def array_kind(type_name: str) -> tuple[str, str, Value, Condition]:
    return (
        type_name,
        "inverted",
        lambda random: array(random, type_name),
        lambda random, column: match_array(random, column, type_name),
    )


def weighted_vector(random: Random) -> str:
    title, rest = quoted(sentence(random)), quoted(sentence(random))
    return f"setweight(to_tsvector({title}), 'A') || to_tsvector({rest})"


# Each kind's type, index, values and conditions.
KINDS: dict[str, tuple[str, str, Value, Condition]] = {
    "words": ("text", "text", lambda random: quoted(sentence(random)), match_words),
    "vector": ("tsvector", "text", weighted_vector, match_vector),
    "trigram": ("varchar", "trigram", lambda random: quoted(sentence(random)), match_pattern),
    "json": ("jsonb", "json", lambda random: quoted(json.dumps(document(random))), match_json),
    "point": ("point", "geo", point, match_point),
    "geography": ("geography", "geo", geography, match_geography),
    **{type_name: array_kind(type_name) for type_name in ELEMENTS},
}
