# Dutch. docs/policy/locales.md says what each section means.

titles: dhr, de heer, meneer, mevr, mevrouw, mw, mej, drs, ir, ds

male_titles: dhr, de heer, meneer
female_titles: mevr, mevrouw, mw, mej

also_names: en, de heer

remarks: overleden, wijlen

joiners: en

particles: van, vd, de, den, der, ten, ter, te, het, t, op

nicknames:
  johannes: jan, joop
  cornelis: kees, cees
  hendrik: henk
  willem: wim
  pieter: piet

no_names: onbekend, anoniem, aan de bewoners, aan de bewoners van, de bewoners, particulier

stock_words: >
  onbekend, onbekende, anoniem, anonieme, verwijderd, verwijderde, vrouw, klant, gebruiker, donateur,
  contant, contante, voornaam, achternaam, geen, naam

newborns: pasgeborene, baby jongen, baby meisje

birth_names: meisjesnaam, geboortenaam

organisation_words: bakkerij, bedrijf, beheer, bouwbedrijf, gebroeders, groep, stichting, vereniging, zonen

trade_endings: werken, erij, bouw, techniek, bedrijf, advies, zorg

company_words:
  gebr: gebroeders

fillers: de, het, van

street_endings:
  str: straat
  laan:
  plein:
  gracht:
  kade:
  dijk:
  singel:

street_words:
  burg: burgemeester

units: bus

floors: verdieping, hoog

unit_names:
  ground: hs, huis, bg

boxes: postbus

no_addresses: onbekend

headers:
  given_name: voornaam, voornamen, roepnaam
  surname: achternaam, familienaam, geboortenaam
  full_name: volledige naam
  any_name: naam
  company: bedrijf, leverancier, handelsnaam
  birth: geboorte
  age: leeftijd
  gender: geslacht
  personal_id: bsn, burgerservicenummer, rijksregisternummer, paspoort, rijbewijs
  tax_id: btw, kvk, rsin
  bank_account: rekeningnummer, bankrekening
  phone: telefoon, mobiel, gsm
  street: straat, adres
  house_number: huisnummer, huisnr
  unit_number: toevoeging
  city: plaats, stad, gemeente
  region: provincie
  updated_at: gewijzigd
  other_date: aangemaakt, overlijden
  other_party: werkgever, moeder, vader, echtgenoot, contactpersoon, geboorteplaats, nationaliteit

genders:
  f: v, vrouw

given_names: jan, pieter, willem

colours:
  black: zwart
  white: wit
  silver: zilver
  grey: grijs
  red: rood
  blue: blauw
  green: groen
  yellow: geel
  brown: bruin

wearers:
  men: heren
  women: dames

# Headers and values that golden records go by. A * stands for any letters.
yes_words: waar, actief
no_words: nee, neen, onwaar, inactief
negations: niet, geen, zonder, nooit
deaths: overleden, overlijden*, sterf*
refusals: afgemeld, afmeld*, uitgeschreven, uitschrijf*, uitschrijving, geblokkeerd, *blokkade, *blokkering, *bezwaar,
  bel me niet*, postfilter, zwarte lijst, niet benaderen, niet bellen, niet mailen, geen reclame, geen post,
  geen contact, geen toestemming, geschorst
undeliverable: onbestelbaar, retour afzender
consents: akkoord, *toestemming*, toegestaan, aangemeld, ingeschreven, geabonneerd, gewenst, in leven
mailings: nieuwsbrief*, reclame*, aanbiedingen
channels: gebeld, gemaild, benaderd, telefoon, bellen, mailen, benaderen
stops: geweigerd, weigering, ingetrokken, uitgesloten, uitsluiten
flag_words: worden, indicatie, ja nee, op, van, voor, mag, wil, ontvangt, ontvangen, klant, leverancier, reden
totals: totaal*, *totaal, som, aantal*
activities: besteed, *omzet, bestedingen, uitgegeven, *bedrag, *punten, bestellingen, aankopen, donaties, giften,
  bezoeken, facturen
no_totals: gemiddeld*, percentage, limiet, jaar*, prijs, medewerkers, werknemers, kinderen, leeftijd, dagen
firsts: eerste*, sinds, aangemaakt, aanmaakdatum, inschrijfdatum, registratie*
lasts: laatst*
