"""The desk's forms. Each changes the lake, says what it did, and leads back to the page that it came from."""

import re
from urllib.parse import quote

from flask import Blueprint, abort, flash, redirect, request, session
from werkzeug import Response

from groundswell.curation import changing
from groundswell.curation.review import deciding
from groundswell.curation.review.changes import change_time, curator_name
from groundswell.curation.review.conflicts import ConflictError, IfNewer
from groundswell.curation.review.targets import target_of
from groundswell.curation.review.verdicts import EVERY_COLLECTION, NO_COLLECTION
from groundswell.curation.review.wording import PAST_TENSE, decision_in_words
from groundswell.errors import InputError
from groundswell.report.desk.choosing import Choice, signature
from groundswell.report.desk.context import visit
from groundswell.report.flow import write_report
from groundswell.report.inputs import Row
from groundswell.report.rendering import cut
from groundswell.text.counts import counted

actions = Blueprint("actions", __name__)
# A message travels in a cookie.
LONGEST_MESSAGE = 400


@actions.post("/decide")
def decide() -> Response:
    """On one page, or with `whole_site` on its site."""
    form, name = request.form, request.form.get("collection", "")
    visit().scope(name)
    made = _record([(form["target"], name)], as_domain="whole_site" in form)
    if not made:
        return _back("Nothing was recorded.")
    said = f"Now {decision_in_words(made[0] | {'target': cut(made[0]['target'], 150)})}."
    for seed in visit().desk.watcher.view().seeds(name).filter(url=form["target"]).head(1).to_dicts():
        said += f" It will not be exported. {seed['why_not']}" if seed["why_not"] else " It will be exported."
    return _back(said, _undoing(made))


@actions.post("/decide-all")
def decide_all() -> Response:
    choice = Choice.of(request.form)
    visit().scope(choice.collection)
    found = choice.among(visit().view.seeds(choice.collection))
    if signature(found) != request.form["signature"]:
        abort(409, "Nothing was recorded, because other seeds match now than your page showed. Look at them again.")
    made = _record(found.select("url", "collection").rows())
    return _back(f"{counted(len(made), 'seed')} now {PAST_TENSE.get(request.form['decision'])}.", _undoing(made))


@actions.post("/remove")
def remove() -> Response:
    form = request.form
    settings, curator, seen = visit().settings, visit().curator, change_time(form["seen"])
    rows = deciding.undo(settings, form["target"], collection=form["collection"], curator=curator, seen=seen)
    return _back(f"No longer {decision_in_words(rows.row(0, named=True))}.")


@actions.post("/undo")
def undo() -> Response:
    rows = deciding.take_back(visit().view.lake, change_time(request.form["change"]), visit().curator)
    n_undone = int(rows["is_undone"].sum())
    left = f" Left {rows.height - n_undone:,} that someone has decided on since." * (n_undone < rows.height)
    return _back(f"Undid {counted(n_undone, 'decision')}.{left}")


@actions.post("/open")
def open_event() -> Response:
    """The page showed the event without a collection, so any dismissal of one is newer than the page."""
    return _changed(changing.open_event(visit().settings, request.form["event"], by=visit().curator, seen=0))


@actions.post("/change")
def change() -> Response:
    form, settings, by = request.form, visit().settings, visit().curator
    name, seen = form["name"], form.get("n_changes", 0, type=int)
    match form["action"]:
        case "dismiss":
            return _changed(changing.dismiss(settings, name, by=by, seen=seen))
        case "restore":
            return _changed(changing.restore(settings, name, by=by, seen=seen))
        case "merge":
            return _changed(changing.merge(settings, name, form["into"], by=by, seen=seen))
        case "rename":
            return _changed(changing.rename(settings, name, form["title"], by=by, seen=seen))
        case "describe":
            texts = {field: form[field] for field in ("description", "curator", "rights")}
            subjects = form["subjects"].splitlines()
            return _changed(changing.describe(settings, name, **texts, subjects=subjects, by=by, seen=seen))
        case "undo":
            return _back(str(changing.undo(settings, name, form.get("number", type=int), by=by, seen=seen)))
    raise InputError("That is nothing that can be done to a collection.")


@actions.post("/write-report")
def refresh_report() -> Response:
    write_report(visit().settings)
    return redirect(f"./report/{quote(request.form['name'])}", 303)


@actions.post("/name")
def name() -> Response:
    if visit().desk.access.curator_header:
        abort(403, "Your name comes from the sign-in proxy.")
    session["curator"] = curator_name(request.form["curator"])
    return _back(f"Your decisions are now recorded as {session['curator']}.")


@actions.errorhandler(ConflictError)
def conflict(error: ConflictError) -> tuple[str, int]:
    """To overrule is to send the form again, having seen these changes and no later ones."""
    sent = {name: value for name, value in request.form.items() if name not in ("form_key", "back", "newer")}
    return visit().page("conflict", error=error, sent=sent, action=request.path.lstrip("/")), 409


def _record(targets: list[tuple[str, str]], *, as_domain: bool = False) -> list[Row]:
    """Each is an address and a collection. A block is for all collections, as in a sheet."""
    form = request.form
    decision, seen, note = form["decision"], change_time(form["seen"]), form.get("note", "").strip() or None
    is_for_all = decision == "block" or "everywhere" in form
    rows = [
        deciding.asking(
            decision,
            target_of(text, as_domain=as_domain),
            EVERY_COLLECTION if is_for_all or name in ("", NO_COLLECTION) else name,
            note,
            seen,
        )
        for text, name in targets
    ]
    newer: IfNewer = "keep" if form.get("newer") == "keep" else "stop"
    return deciding.record(visit().view.lake, rows, visit().curator, newer).to_dicts()


def _undoing(made: list[Row]) -> Row | None:
    return next(({"to": "undo", "change": row["change"]} for row in made if row["change"]), None)


def _changed(change: changing.Change) -> Response:
    fields = {"action": "undo", "name": change.collection, "number": change.number, "n_changes": change.number}
    return _back(str(change), {"to": "change", **fields})


def _back(text: str, undoing: Row | None = None) -> Response:
    """Only to a page of the desk. The address is relative, so it holds under any path of a proxy."""
    flash({"text": cut(text, LONGEST_MESSAGE), "undo": undoing})  # type: ignore[arg-type]
    back = request.form.get("back", "")
    return redirect(f"./{back}" if re.fullmatch(r"[a-z]*(\?[^\s#]*)?(#[\w-]+)?", back) else "./", 303)
