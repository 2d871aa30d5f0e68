# German. docs/policy/locales.md says what each section means.

letters:
  ae: ä
  oe: ö
  ue: ü

titles: >
  herr, herrn, hr, frau, frl, fräulein, dr med, dr med dent, dr med vet, dr phil, dr jur, dr iur,
  dr rer nat, dr rer pol, dr ing, dr h c, dr habil, dipl ing, dipl kfm, dipl kffr, dipl inf,
  dipl psych, dipl, ing, mag, priv doz, univ prof, pfarrer, pfr, familie, fam, eheleute,
  freiherr, freifrau, frhr

male_titles: herr, herrn, hr, freiherr, frhr
female_titles: frau, frl, fräulein, freifrau

also_names: ing, mag, fam, jun, sen

generations:
  jr: jun
  sr: sen

remarks: verstorben, verst

remark_starts: geb, geborene, z hd

joiners: und

particles: von, vom, zu, zum, zur, der, den

nicknames:
  johannes: hans, hannes
  josef: sepp
  wolfgang: wolf
  friedrich: fritz
  heinrich: heinz, heiner
  ursula: uschi
  gabriele: gabi
  katharina: käthe, kathi
  margarete: grete

no_names: unbekannt, keine angabe, an die bewohner, laufkunde, anonym, gelöscht, testkunde, barverkauf, privatperson, selbstständig

stock_words: >
  unbekannt, unbekannte, unbekannter, anonym, anonyme, anonymer, anonymisiert, gelöscht, gelöschter,
  männlich, weiblich, kunde, kundin, kunden, benutzer, nutzer, spender, gast, diverse, testkunde,
  vorname, nachname, keine, angabe, ohne

newborns: neugeborenes, säugling, baby junge, baby mädchen, zwilling 1, zwilling 2

sample_names: max mustermann, erika mustermann, maria musterfrau

birth_names: geb, geborene, geborener, geboren, geburtsname, ehemals

organisation_words: >
  apotheke, autohaus, bäckerei, bau, beratung, gemeinde, gesellschaft, gruppe, immobilien, kanzlei,
  klinik, logistik, metzgerei, praxis, söhne, & sohn, spedition, stiftung, universität, verein,
  verlag, versicherung, verwaltung

trade_endings: technik, bau, erei, handel, dienst, dienste, service, ung, ungen, werk, werke, betrieb, pflege

company_remarks: i l, in insolvenz, vormals

company_words:
  gebr: gebrüder

number_signs: nr, nummer

fillers: und, der, die, das

street_endings:
  str: straße
  pl: platz
  weg:
  allee:
  gasse:
  damm:
  ufer:
  chaussee:

street_words:
  st: sankt

units: wohnung, whg, we, zimmer, zi, top, tür

floors: etage, stock, og, obergeschoss, stockwerk

buildings: haus, gebäude, aufgang, stiege

unit_names:
  left: links, li
  right: rechts, re
  middle: mitte
  ground: eg, erdgeschoss, parterre
  top: dg, dachgeschoss
  rear: hinterhaus, hh
  front: vorderhaus, vh

boxes: postfach, pf

no_addresses: unbekannt, unbekannt verzogen, ohne festen wohnsitz

countries:
  de: brd, d

headers:
  given_name: vorname, rufname
  middle_name: zweiter vorname, zweitname
  surname: nachname, familienname, zuname, geburtsname
  full_name: vollständiger name, kundenname, name vorname, vorname name, vor und nachname
  company: firma, firmenname, unternehmen, lieferant, kreditor
  birth: geburt, geb, geboren, gebdat
  age: alter
  gender: geschlecht
  personal_id: ausweis, reisepass, passnummer, führerschein, sozialversicherung, svnr, versichertennummer, ahv
  file_number: patientennummer, patientennr
  tax_id: ust, ustid, ustidnr, umsatzsteuer, steuernummer, steuer id, handelsregister, hrb
  bank_account: kontonummer, bankverbindung, bankkonto
  phone: telefon, handy, mobil, rufnummer
  street: straße, str, adresse, anschrift
  house_number: hausnummer, hausnr, hnr
  city: ort, wohnort, stadt
  region: bundesland, kanton
  postal_code: plz, postleitzahl
  country: land, staat
  latitude: breitengrad
  longitude: längengrad
  updated_at: geändert, geaendert, änderung, aktualisiert
  other_date: angelegt, erstellt, eintritt, sterbedatum, seit, bestellung, rechnung
  contact: kontakt
  other_party: arbeitgeber, mutter, vater, ehepartner, ansprechpartner, kontaktperson, geburtsort, geburtsland, staatsangehörigkeit
  no_meaning: typ, art, benutzername

genders:
  m: männlich, mann
  f: w, weiblich

given_names: >
  andreas, bernd, birgit, dieter, gabriele, hans, heike, helga, jens, johannes, jürgen, karin, klaus,
  lukas, monika, petra, sabine, stefan, susanne, sven, ursula, uwe, wolfgang

colours:
  black: schwarz
  white: weiß
  silver: silber
  grey: grau
  red: rot
  blue: blau
  green: grün
  yellow: gelb
  brown: braun

wearers:
  men: herren
  women: damen

# Headers and values that golden records go by. A * stands for any letters.
yes_words: ja, j, wahr, aktiv
no_words: nein, falsch, inaktiv
negations: nicht, kein, keine, keinen, ohne, nie
deaths: verstorben*, gestorben, sterbe*, todes*
refusals: sperr*, gesperrt*, *sperre, *sperren, *sperrung, *sperrkz, *sperrvermerk, sperm, sperz, sperq, aufsd, lifsd,
  faksd, cassd, abgemeldet, *abmeldung, abmelde*, abbestellt, ausgetragen, *widerspruch, widersprochen, *widerruf,
  widerrufen, *verbot, werbeverweiger*, werbestopp, unerwünscht, unerwuenscht, blockiert, robinsonliste,
  keine werbung, kein kontakt, keine einwilligung, nicht kontaktieren, nicht anschreiben, nicht anrufen
undeliverable: unzustellbar, unbekannt verzogen
consents: eingewilligt, *einwilligung*, *zustimmung, zugestimmt, *einverständnis, *einverstaendnis, einverstanden,
  *erlaubnis, erlaubt, erteilt, erwünscht, erwuenscht, gewünscht, abonniert, angemeldet, entsperrt, lebend, dsgvo
mailings: werbung, werbe*, *werbung, rundbrief, infobrief, infopost, katalog, angebote
channels: angerufen, angeschrieben, kontaktiert, telefon, anruf, anrufe, anrufen, brief, kontakt, kontaktieren, anschreiben
stops: stopp, abgelehnt, verweigert, ausschluss, ausgeschlossen
flag_words: werden, möchte, wünscht,
  ist, kz, kennzeichen, j n, ja nein, datum, am, per, für, darf, erhalten, kunde, kunden, lieferant, grund
totals: gesamt*, *gesamt, *summe, summe*, anzahl*, *anzahl, anz, kumuliert*
activities: umsatz*, *umsatz, umsätze, ausgaben, *betrag, saldo, *punkte, *bestellungen, bestellwert, *käufe, *kaeufe,
  aufträge, auftraege, spenden, besuche, buchungen, rechnungen
no_totals: durchschnitt*, pro, prozent, anteil, jahres*, *steuer*, *nummer, nr, *klasse, preis, *mitarbeiter*,
  *kinder*, *seiten*, *fläche, *gewicht, alter, tage
firsts: erst*, seit, angelegt, anlagedatum, erdat, eintritt*, beitritt*, registriert, registrierung*, anmeldedatum
lasts: letzt*, zuletzt
