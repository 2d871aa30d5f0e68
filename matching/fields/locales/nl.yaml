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

no_names: onbekend, aan de bewoners, aan de bewoners van, de bewoners, particulier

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
