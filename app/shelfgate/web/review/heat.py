"""Product heat: the hottest products, and uploading a sheet of it."""

from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from shelfgate.errors import FileCode
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import MerchantRow
from shelfgate.pipeline import heat, risk
from shelfgate.sources.sheets.heat import import_heat
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, page_conn, site

views = Views("heat", __name__, url_prefix="/heat")

MAX_MB = 5  # it is read within the request; the command takes larger files


class HeatForm(forms.PostForm):
    merchant = forms.RequiredMerchant()
    file = forms.RequiredFile()


@views.form("", Permission.OPERATE)
def index() -> ResponseReturnValue:
    form, report = HeatForm(), None
    if form.validate_on_submit():
        with form.catch_refusal():
            report = _import(form.merchant.data, form.file.data)
    return form.render(
        "review/heat.html",
        hottest=heat.hottest(page_conn()),
        policy=risk.current_policy(page_conn()),
        max_mb=MAX_MB,
        report=report,
    )


def _import(merchant: MerchantRow, file: FileStorage) -> heat.HeatReport:
    with site().scratch() as folder:
        file.save(folder / "heat")
        if (folder / "heat").stat().st_size > MAX_MB << 20:
            raise FileCode.FILE_TOO_LARGE.refusal("file", limit=MAX_MB)
        return import_heat(site(), actor(), merchant, folder / "heat")
