"""The lists of brands and of cities."""

from flask import abort, flash, url_for
from flask.typing import ResponseReturnValue
from flask_babel import ngettext
from sqlalchemy import Connection

from shelfgate.catalog.categories import MasterDataKind, brands, cities
from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Permission
from shelfgate.pipeline.dead_letters import retry_mapped
from shelfgate.web.categories.mappings import announce_resend
from shelfgate.web.common import form_versions, forms
from shelfgate.web.common.access import Views, actor, go_to, page_conn, read, transact

views = Views("master_lists", __name__, url_prefix="/master-data")


class ListQuery(forms.QueryForm):
    q = forms.Text()
    after = forms.Lenient(str)
    code = forms.Lenient(str)  # of the city to edit
    name = forms.Text()  # for a new city


class BrandsForm(forms.PostForm):
    names = forms.Text(N_("Names"))


class CityForm(forms.PostForm):
    name = forms.Text(N_("Name"))
    code = forms.Text(N_("Code"), versioned=False)
    country = forms.Text(N_("Country"))


@views.form("/brands", Permission.OPERATE)
def brand_list() -> ResponseReturnValue:
    query, form = ListQuery(), BrandsForm()

    def add(conn: Connection) -> tuple[list[str], bool]:
        added = brands.add(conn, actor(), form.names.data)
        return added, retry_mapped.request(conn, actor(), MasterDataKind.BRAND, *added)

    if form.validate_on_submit():
        with form.catch_refusal():
            added, resent = transact(add)
            message = ngettext("%(num)s brand is added.", "%(num)s brands are added.", len(added))
            flash(message if added else _("Those brands are on the list already."))
            announce_resend(resent)
            return go_to(url_for(".brand_list"))
    page = brands.listing(page_conn(), query.q.data, query.after.data)
    return form.render("categories/master/brands.html", query=query, page=page)


@views.post("/brands/remove", Permission.OPERATE)
def remove_brand() -> ResponseReturnValue:
    transact(brands.remove, actor(), forms.posted("name", forms.Strict(str)))
    return go_to(url_for(".brand_list"), _("The brand is removed. Products keep its name."))


@views.form("/cities", Permission.OPERATE)
def city_list() -> ResponseReturnValue:
    """Show the list beside a form for the city that the query's `code` names, or for a new city."""
    query = ListQuery()
    city = None if query.code.data is None else read(cities.find, query.code.data) or abort(404)
    page = read(cities.listing, query.q.data, query.after.data)
    form = CityForm(obj=city, name=query.name.data)

    def save(conn: Connection) -> bool:
        code = city.code if city else form.code.data
        if city:
            form_versions.check(conn, "city", lambda: CityForm.stored(obj=cities.find(conn, code)))
        cities.save(conn, actor(), code, form.name.data, form.country.data, is_new=city is None)
        return retry_mapped.request(conn, actor(), MasterDataKind.CITY, code, form.name.data)

    if form.validate_on_submit():
        with form.catch_refusal():
            resent = transact(save)
            flash(_("The city is saved."))
            announce_resend(resent)
            return go_to(url_for(".city_list"))
    return form.render("categories/master/cities.html", query=query, page=page, city=city)


@views.post("/cities/remove", Permission.OPERATE)
def remove_city() -> ResponseReturnValue:
    transact(cities.remove, actor(), forms.posted("code", forms.Strict(str)))
    return go_to(url_for(".city_list"), _("The city is removed. Products keep its code."))
