"""The words that generated customers are made of, commonest first. Rare ones are composed."""

from itertools import product


def _words(text: str) -> list[str]:
    return text.split()


def _composed(*syllables: str) -> list[str]:
    return ["".join(parts) for parts in product(*map(_words, syllables))]


# After a colon: the nickname.
MALE = _words("""
    James:Jim Michael:Mike Robert:Bob John:Jack David:Dave William:Bill Richard:Rick Joseph:Joe
    Thomas:Tom Christopher:Chris Charles:Charlie Daniel:Dan Matthew:Matt Anthony:Tony Mark
    Steven:Steve Paul Andrew:Andy Joshua:Josh Kenneth:Ken Kevin Brian Timothy:Tim Ronald:Ron
    George Jason Edward:Ed Jeffrey:Jeff Ryan Jacob:Jake Nicholas:Nick Gary Eric Jonathan:Jon José
    Lawrence:Larry Justin Scott Brandon Benjamin:Ben Samuel:Sam Gregory:Greg Alexander:Alex Luis
    Patrick:Pat Frank Raymond:Ray Dennis Tyler Aaron Adam Nathan:Nate Henry:Hank Zachary:Zach
    Douglas:Doug Peter:Pete Kyle Noah Ethan Carlos Walter:Walt Keith Roger Austin Sean Gerald:Jerry
    Carl Harold:Hal Dylan Arthur:Art Jordan Bruce Gabriel:Gabe Logan Alan Juan Albert:Al Wayne Omar
    Vincent:Vince Mason Ralph Roy Russell:Russ Philip:Phil Eugene:Gene Wei Amir Hiroshi Ravi Kwame
    André Dmitri Minh Tariq Mateo Felix Oscar Theodore:Ted Frederick:Fred Leonard:Len
""") + _composed("Al Bren Cal Dar El Gar Jor Kel Lan Mar Ren Tor", "dan ick io mond ton vin")

FEMALE = _words("""
    Mary:Molly Patricia:Patty Jennifer:Jenny Linda Elizabeth:Liz Barbara:Barb Susan:Sue
    Jessica:Jess Karen Sarah:Sally Lisa Nancy Sandra:Sandy Ashley Emily Kimberly:Kim Margaret:Peggy
    Donna Michelle Carol Amanda:Mandy Melissa:Missy Deborah:Debbie Stephanie:Steph Rebecca:Becky
    Sharon Laura Cynthia:Cindy Amy Kathleen:Kathy Angela:Angie Dorothy:Dot Shirley Emma Brenda
    Nicole Pamela:Pam Samantha:Sam Anna Katherine:Kate Christine:Chris María Rachel Janet:Jan
    Heather Helen Diane Olivia Julie Joyce Victoria:Vicky Ruth Virginia:Ginny Lauren Kelly Joan
    Evelyn Judith:Judy Andrea Hannah Megan:Meg Cheryl Jacqueline:Jackie Martha Madison Teresa:Terry
    Gloria Abigail:Abby Sofía Frances:Fran Alice Isabella:Bella Grace Amber Denise Beverly:Bev
    Charlotte Natalie Brittany Mei Priya Fatima Yuki Amara Zoë Renée Ingrid Leila Noor Ximena Olga
""") + _composed("Ad Bel Cor Del Ev Jan Kar Lor Mir Nad Sel Val", "ana ella ette ina issa ora")

SURNAMES = _words("""
    Smith Johnson Williams Brown Jones García Miller Davis Rodríguez Martínez Hernández López
    Wilson Anderson Thomas Taylor Moore Jackson Martin Lee Pérez Thompson White Harris Sánchez
    Clark Lewis Robinson Walker Young Allen King Wright Scott Torres Nguyen Hill Flores Green Adams
    Nelson Baker Hall Rivera Campbell Mitchell Carter Roberts Phillips Evans Turner Díaz Parker
    Cruz Edwards Collins Reyes Stewart Morris Murphy Cook Rogers Morgan Cooper Peterson Bailey Reed
    Kelly Howard Kim Cox Ward Richardson Watson Brooks Wood Bennett Gray Hughes Price Patel Myers
    Long Ross Foster Chen Wang Singh Khan O'Brien O'Connor McDonald MacLeod Schmidt Müller Kowalski
    Rossi Cohen Okafor Tanaka Ivanov Novak Haddad Larsen Dubois Silva Park Tran Ali Muñoz D'Angelo
""")

RARE_SURNAMES = _composed(
    """Ab Ald Ash Bal Beck Black Brad Cald Car Chad Crom Dal Dun East Eck Fair Fal Gar Gold Grim
    Hal Hart Holm Ing Jar Kes Kirk Lam Lind Mal Mor Nor Oak Os Pem Quin Rad Ros Sal Stan Thorn Tol
    Ul Van Wes Whit Yar Zim""",
    "a e i o en er in el an ing ar ol",
    """bach berg by cott dale ski ford gren ham hurst kamp land ley lund man mont more nez quist
    ridge rini sen shaw son stein ton vich well wick worth""",
)

STREETS = _words("""
    Main Oak Park Maple Pine Cedar Elm Washington Lake Hill Walnut Spring Church Sunset Lincoln
    Ridge Mill River Highland Willow Jefferson Meadow Chestnut Franklin Forest Cherry Railroad
    Hickory Madison Valley Birch Locust Prospect Orchard Market Laurel School Bridge Canal Harbor
""") + _composed(
    """Amber Bay Briar Clear Copper Crest Deer Fern Fox Glen Hazel Heather Iron Kings Lark Moss
    Pebble Quail Red Rose Silver Stone Timber Wind""",
    "brook crest dale field gate haven hollow mere ridge side view wood",
)

STREET_KINDS = _words("Street Avenue Road Drive Lane Court Boulevard Place")
SHORT_STREET_KINDS = _words("St Ave Rd Dr Ln Ct Blvd Pl")

CITIES = _composed(
    """Alder Ash Bell Bright Clay Cross Dun Elk Fair Glen Green Hart King Lake Marl Mill New Oak
    Pine Red Rock Salt Spring Stan Water West Wil Wood""",
    "borough bridge bury dale field ford haven mont port ton view ville",
)

AREA_CODES = _words("""
    201 202 203 205 206 207 208 209 210 212 213 214 215 216 217 218 301 302 303 304 305 307 308 309
    312 313 314 315 316 317 401 402 404 405 406 407 408 410 412 413 414 415 501 502 503 504 505 507
    508 509 512 513 515 516 601 602 603 605 606 607 608 609 612 614 615 617 701 702 703 704 706 707
    712 713 714 715 801 802 803 804 805 806 808 812 813 814 901 903 904 906 907 908 909 912 913 914
""")

# The top-level domain "example" is reserved, so that no generated address is anyone's.
DOMAINS = _words("mail.example post.example inbox.example webmail.example letters.example")
