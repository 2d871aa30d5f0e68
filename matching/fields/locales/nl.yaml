# Dutch. docs/policy/locales.md says what each section means.

titles: dhr, de heer, meneer, mevr, mevrouw, mw, mej, drs, ir, ds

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

no_names: onbekend

organisation_words: bakkerij, bedrijf, beheer, bouwbedrijf, gebroeders, groep, stichting, vereniging, zonen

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

units: bus

floors: verdieping, hoog

unit_names:
  ground: hs, huis, bg

boxes: postbus

no_addresses: onbekend
