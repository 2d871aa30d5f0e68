"""Products, companies, papers and places."""

from collections.abc import Sequence
from string import ascii_uppercase

from benchmarks.labelled import Labelled
from benchmarks.shapes.clerk import Clerk, Row
from matching.demo import words

_EDITIONS = ["deluxe", "standard", "professional", "upgrade", "academic", "mac", "3 user", "home"]
_COLOURS = ("black", "white", "red", "blue", "silver", "green")
_SHOPS = ["cafe", "pizza", "market", "pharmacy", "bar and grill", "salon", "bank"]
_KANJI = " ".join("山田川本中大日東西北三井住友松下高島丸紅富士和光新明昭栄太平洋野村")
_KANA = "ア サ ヒ ニ ッ ク ス テ ム リ ン ト ラ コ ー マ ル タ"
_TRADES = "工業 商事 建設 電機 製作所 運輸 食品 化学 不動産 システム サービス ホールディングス 産業"
_PREFECTURES = ["東京都", "大阪府", "愛知県", "神奈川県", "福岡県", "北海道", "兵庫県", "京都府"]
_SECTORS = "Holdings Group Capital Energy Financial Technologies Bancorp Pharmaceuticals Trust"
_FORMS = [("Inc.", "INC"), ("Corporation", "CORP"), ("Company", "CO"), ("Limited", "LTD")]


def two_shops(lines: int = 1500, seed: int = 0) -> Labelled:
    """Software in several editions, with no model numbers. The second shop is larger, and wordy."""
    clerk, rows = Clerk(seed), []
    vocabulary, makers = clerk.words(3000), clerk.words(150)
    for line in range(lines):
        maker, price = clerk.common(makers), clerk.lognormvariate(3.7, 1)
        name = [clerk.common(vocabulary) for _ in range(clerk.randint(2, 4))]
        blurb = [clerk.common(vocabulary) for _ in range(60)]
        for edition in clerk.sample(_EDITIONS, clerk.choice([1, 1, 2, 3, 4])):
            own = price * clerk.lognormvariate(0, 0.5)
            for shop in clerk.sources(0.08, 0.6):
                title = [*name, edition] if shop == "a" else [maker, *clerk.some_of(name, 0.9)]
                if shop == "b":
                    title += [*clerk.some_of([edition], 0.8), *clerk.some_of(blurb[:6], 0.3)]
                text = clerk.some_of(blurb, 0.9 if shop == "a" else 0.2)
                text += [clerk.common(vocabulary) for _ in range(20)]
                row: Row = {
                    "entity_id": f"{line}{edition}",
                    "source": shop,
                    "title": " ".join(title),
                }
                row["description"] = clerk.maybe(" ".join(text), 0.9)
                row["manufacturer"] = clerk.maybe(maker, 1 if shop == "a" else 0.1)
                rows.append(row | {"price": f"{own * clerk.lognormvariate(0, 0.15):.2f}"})
    return clerk.table(rows)


def japanese_companies(count: int = 2500, seed: int = 0) -> Labelled:
    clerk, rows = Clerk(seed), []
    towns = [f"{clerk.common(_PREFECTURES, 1)}{word[:2]}市" for word in clerk.words(80, _KANJI)]
    quarters = clerk.words(600, _KANJI)
    for number in range(count):
        stem = clerk.words(1, _KANA if clerk.happens(0.35) else _KANJI)[0]
        name, is_prefixed = stem + clerk.common(_TRADES.split()), clerk.happens(0.4)
        place, lot = clerk.common(towns) + clerk.common(quarters), clerk.choices(range(1, 20), k=3)
        for directory in clerk.sources(0.2, 0.3):
            form = "株式会社" if directory == "a" else clerk.choice(["(株)", "㈱", "株式会社", ""])
            address = place + ("{}丁目{}番{}号" if directory == "a" else "{}-{}-{}").format(*lot)
            if directory == "b" and clerk.happens(0.08):
                address = clerk.common(towns) + clerk.common(quarters) + "1-2-3"
            written = form + name if is_prefixed else name + form
            rows.append({"entity_id": str(number), "source": directory, "名称": written})
            rows[-1]["所在地"] = address + f" {stem}ビル" * clerk.happens(0.15)
    return clerk.table(rows)


def listed_companies(count: int = 3000, seed: int = 0) -> Labelled:
    """Funds of one house share an address, and most of a name."""
    clerk, rows = Clerk(seed), []
    stems, name, address = clerk.words(count), "", ("", "", "")
    for number in range(count):
        if not number or clerk.happens(0.88):
            name = stems[number].title()
            street = f"{clerk.randint(1, 999)} {clerk.common(words.STREETS)}"
            address = (street, clerk.common(words.CITIES), str(clerk.randint(10_000, 99_999)))
        whole = " ".join([name, *clerk.sample(_SECTORS.split(), clerk.randint(1, 2))])
        forms = clerk.choice(_FORMS)
        for source in clerk.sources(0.25, 0.25):
            street, city, code = address
            if source == "b" and clerk.happens(0.15):
                street = f"{clerk.randint(1, 999)} {clerk.common(words.STREETS)}"
            written = f"{whole} {forms[0]}" if source == "a" else f"{whole.upper()} {forms[1]}"
            street += " Street" if source == "a" else " ST" + ", SUITE 200" * clerk.happens(0.3)
            row: Row = {
                "entity_id": str(number),
                "source": source,
                "name": written,
                "address": street,
            }
            rows.append(row | {"city": city, "zip": clerk.maybe(code, 0.9)})
    return clerk.table(rows)


def citations(papers: int = 120, seed: int = 0) -> Labelled:
    """A few authors' papers, each cited carelessly. Some come out again in a journal."""
    clerk, rows = Clerk(seed), []
    vocabulary, title, authors = clerk.words(400), [""], [""]
    venues = [clerk.sample(vocabulary, 3) for _ in range(15)]
    for paper in range(papers):
        if not paper or clerk.happens(0.85):
            title = [clerk.common(vocabulary) for _ in range(clerk.randint(4, 9))]
            authors = sorted({clerk.common(words.SURNAMES[:40], 2) for _ in range(3)})
        venue, year, page = clerk.choice(venues), clerk.randint(1985, 1998), clerk.randint(1, 700)
        for _ in range(min(100, int(3 * clerk.paretovariate(0.9)) - 2)):
            style = clerk.choice(["{0}, {1}.", "{1}. {0}", "{0} {1}"])
            cited = " and ".join(style.format(author, author[-1].upper()) for author in authors)
            short = clerk.choice([None, None, 4])
            place = clerk.choice(["In Proceedings of ", "Proc. ", ""])
            row: Row = {"entity_id": str(paper), "author": clerk.mistyped(cited, 0.1)}
            row["title"] = clerk.mistyped(" ".join(clerk.some_of(title, 0.96)), 0.2)
            row["venue"] = clerk.maybe(place + " ".join(word[:short] for word in venue), 0.85)
            row["year"] = clerk.maybe(clerk.choice(["{}", "({})."]).format(year), 0.85)
            pages = clerk.choice(["pp. {}-{}", "{}-{}"]).format(page, page + 12)
            rows.append(row | {"pages": clerk.maybe(pages, 0.6)})
    return clerk.table(rows)


def unequal_catalogues(small: int = 2500, seed: int = 0) -> Labelled:
    """A third of a small shop's products are among the nine times as many of a large one.

    Products come in series whose models differ only in a number, a colour or a capacity.
    """
    clerk, rows = Clerk(seed), list[Row]()
    vocabulary, brands, kinds = clerk.words(4000), clerk.words(400), clerk.words(120)
    while len(rows) < 9.8 * small:
        brand, kind, price = clerk.common(brands), clerk.common(kinds), clerk.lognormvariate(4, 1)
        series = "".join(clerk.choices(ascii_uppercase, k=clerk.randint(1, 3)))
        features = [clerk.common(vocabulary) for _ in range(9)]
        first, chance = clerk.randint(100, 9000), clerk.choice([0.02, 0.02, 0.3])
        for step in range(clerk.choice([1, 1, 2, 3, 5, 8])):
            model, own = f"{series}-{first + 5 * step}", price * clerk.lognormvariate(0, 0.3)
            traits = [clerk.choice(_COLOURS), f"{2 ** clerk.randint(1, 7)}GB"]
            traits = [*clerk.some_of(traits, 0.5), clerk.common(vocabulary)]
            shops = clerk.choice([["a"], ["a"], ["a", "b"]]) if clerk.happens(chance) else ["b"]
            for shop in shops:
                code = model.replace("-", clerk.choice(["-", ""]))
                title = [brand, *clerk.some_of([code], 0.5), *clerk.some_of(features, 0.6), kind]
                row: Row = {"entity_id": f"{brand}{model}", "source": shop, "brand": brand}
                row["title"] = " ".join(title + clerk.some_of(traits, 0.8))
                row["category"] = kind if shop == "b" else kinds[kinds.index(kind) // 8]
                row["modelno"] = clerk.maybe(code, 0.95 if shop == "a" else 0.7)
                row["price"] = clerk.maybe(f"{own * clerk.lognormvariate(0, 0.15):.2f}", 0.85)
                rows.append(row)
    return clerk.table(rows)


def variants(
    lines: int = 500, seed: int = 0, kinds: Sequence[str] = _COLOURS, again: float = 0.2
) -> Labelled:
    """One shop's products, each in a few `kinds`. A share of them is carelessly listed `again`."""
    clerk, rows = Clerk(seed), []
    vocabulary, brands = clerk.words(1500), clerk.words(40)
    for line in range(lines):
        brand, price = clerk.common(brands), f"{clerk.lognormvariate(3.5, 1):.2f}"
        name = " ".join(clerk.common(vocabulary, 50) for _ in range(clerk.randint(3, 6)))
        for kind in clerk.sample(kinds, clerk.randint(1, min(3, len(kinds)))):
            for copy in range(1 + clerk.happens(again)):
                title = f"{clerk.mistyped(name, copy / 2)} {kind}"
                row: Row = {"entity_id": f"{line}{kind}", "title": title, "brand": brand}
                rows.append(row | {"price": clerk.maybe(price, 0.9)})
    return clerk.table(rows)


def city_places(count: int = 3000, seed: int = 0) -> Labelled:
    """Two maps of one city's shops, crowded along a few streets. A quarter belong to chains."""
    clerk, rows = Clerk(seed), []
    vocabulary, chains = clerk.words(2500), clerk.words(40)
    centres = [(clerk.gauss(40.44, 0.03), clerk.gauss(-79.99, 0.04)) for _ in range(60)]
    for number in range(count):
        north, east = (clerk.gauss(at, 0.003) for at in centres[int(60 * clerk.random() ** 2)])
        own = [clerk.common(vocabulary, 100) for _ in range(clerk.randint(1, 2))]
        name = [clerk.common(chains, 2)] if clerk.happens(0.25) else own
        trade = _SHOPS[len(name[0]) % len(_SHOPS)]
        for source in clerk.sources(0.3, 0.3):
            error = clerk.lognormvariate(-9, 1)
            written = clerk.mistyped(" ".join(name + clerk.some_of([trade], 0.7)), 0.1)
            at = (clerk.gauss(north, error), clerk.gauss(east, error))
            latitude, longitude = at if clerk.happens(0.98) else (0, 0)
            row: Row = {"entity_id": str(number), "source": source, "name": written}
            rows.append(row | {"lat": f"{latitude:.6f}", "lon": f"{longitude:.6f}"})
    return clerk.table(rows)
