"""Seeds for the fuzz target: SQL with each kind of quote and comment."""

from pathlib import Path

QUERIES = [
    "COPY (SELECT * FROM \"a\"\"b\" WHERE name = 'it''s') TO 'out.csv' (FORMAT csv); -- done\n",
    "SELECT /* a /* nested */ comment */ E'\\'', $$;$$, $tag$ $$ $tag$, $1 FROM größe",
    "SHOW TABLES;\r\nDESCRIBE event('x'))(",
]


def write_seeds(folder: Path) -> None:
    (folder / "sql_tokens").mkdir(parents=True, exist_ok=True)
    for number, sql in enumerate(QUERIES):
        (folder / "sql_tokens" / str(number)).write_text(sql)
