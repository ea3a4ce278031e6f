"""“Try it”: reads a supplier's first page with settings that are not saved yet. Nothing is stored."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson

from shelfgate import formats
from shelfgate.errors import Problem, Refusal
from shelfgate.formats.cells import excerpt
from shelfgate.infra.site import Site
from shelfgate.model.source import SourceRow
from shelfgate.sources.suppliers import json_body, mapping, paths
from shelfgate.sources.suppliers.connectors import connect
from shelfgate.sources.suppliers.parser import feed_choices
from shelfgate.sources.suppliers.setup import Connector, Setup

_RECORDS, _ROWS, _PATHS = 20, 5, 200
_SECONDS = 20  # a web worker waits for it


@dataclass
class Trial:
    setup: Setup  # with what was guessed for the settings that were left empty
    sources: dict[str, str] = field(default_factory=dict)  # each path or column, with a value found there
    record: str = ""  # the first record, as JSON
    count: int | None = None
    samples: dict[str, list[str]] = field(default_factory=dict)  # by the source of each line of the mapping
    rows: list[SourceRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    questions: list[formats.Question] = field(default_factory=list)
    is_whole: bool = True  # if not, a feed's later rows may raise more questions


def try_out(site: Site, setup: Setup, credential: str, context: formats.Context) -> Trial:
    limited = setup.model_copy(update={"seconds": min(setup.seconds, _SECONDS)})
    if setup.connector == Connector.SQL:
        limited = limited.model_copy(update={"page_size": _RECORDS})
    with closing(connect(site, limited, credential)) as source:
        body = source.sample()
    trial = Trial(setup)
    try:
        if setup.connector == Connector.FEED:
            _try_file(site, trial, body, context)
        else:
            _try_records(trial, json_body.parse(body), context)
    except Refusal as refusal:
        trial.problems.append(refusal.problem)
    return trial


def _try_file(site: Site, trial: Trial, body: bytes, context: formats.Context) -> None:
    with site.scratch() as scratch:
        (scratch / "feed").write_bytes(body)
        preview = formats.preview(scratch / "feed", feed_choices(trial.setup), context)
    trial.samples = {column.header: [sample[0] for sample in column.samples] for column in preview.columns}
    trial.sources = {header: next(iter(values), "") for header, values in trial.samples.items()}
    trial.rows = [row for _raw, row in preview.rows[:_ROWS]]
    trial.problems += preview.notices
    trial.is_whole = preview.is_whole
    trial.questions = list(preview.questions) or [question for question in preview.missing_columns if question.answers]
    # A mapping entry counts as an answer, so none is filled in while a question is open.
    if preview.detected.dialect == "generic" and not (trial.setup.mapping or trial.questions):
        found = ((name, column.header) for column in preview.columns for name in column.fields if name != formats.AUTO)
        trial.setup = trial.setup.model_copy(update={"mapping": tuple(found)})


def _try_records(trial: Trial, document: Any, context: formats.Context) -> None:
    setup = trial.setup
    if not setup.records and (guess := _list_in(document)):
        setup = trial.setup = setup.model_copy(update={"records": guess})
    found = mapping.records_in(document, setup)
    trial.count, found = len(found), found[:_RECORDS]
    if not found:
        return
    trial.record = excerpt(orjson.dumps(found[0], option=orjson.OPT_INDENT_2).decode(), 6000)
    for path, value in (leaf for record in found for leaf in paths.leaves(record)):
        if not trial.sources.get(path) and len(trial.sources) < _PATHS:
            trial.sources[path] = _shown(value)
    if not setup.mapping:
        setup = setup.model_copy(update={"variants": setup.variants or _list_in(found[0], having="price|rate|sku")})
        setup = trial.setup = setup.model_copy(update={"mapping": mapping.suggest(found, setup, context)})
    scopes = [scope for record in found for scope in paths.scopes(record, setup.variants)][:_ROWS]
    trial.samples = {source: [_shown(scope.value(source)) for scope in scopes] for _name, source in setup.mapping}
    mapper = mapping.Mapper(setup, context)
    reader = formats.RowReader(mapper.reading, context)
    trial.rows = [reader.read(raw) for raw, _code in islice(mapper.rows(found), _ROWS)]


def _list_in(document: Any, having: str = "") -> str:
    """Return the path of the first list of objects, or of the first with one of the words in `having` in a name."""
    lists = (path.partition("[]") for path, _value in paths.leaves(document) if "[]" in path)
    fitting = (path for path, _, rest in lists if any(word in rest.lower() for word in having.split("|")))
    return next(fitting, "")


def _shown(value: Any) -> str:
    return "" if paths.is_empty(value) else excerpt(paths.text_of(value))
