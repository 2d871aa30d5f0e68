# French. docs/policy/locales.md says what each section means.

titles: monsieur, madame, mademoiselle, mme, mlle, m et mme, docteur, professeur, pr, maître, abbé, veuve, vve

male_titles: monsieur
female_titles: madame, mademoiselle, mme, mlle, veuve, vve

generations:
  jr: fils
  sr: père

also_names: maître, abbé

remarks: décédé, décédée

remark_starts: née, épouse

joiners: et

particles: de, du, des, la, le

no_names: inconnu, inconnue

organisation_words: >
  banque, boulangerie, cabinet, compagnie, établissements, ets, & fils, et fils, fondation, frères,
  groupe, mairie, pharmacie, société, transports, université

trade_endings: erie, eries, iques

company_words:
  ets: établissements

fillers: de, du, des, la, le, les, et

street_types:
  rue:
  blvd: bld, bvd
  chemin: chem
  impasse: imp
  quai:
  cours:
  fbg: faubourg

street_words:
  general: gal
  lieu dit: ld, lieudit

number_suffixes: bis, ter, quater

units: appartement, app, appart, porte, bureau, bte, boîte

floors: étage

buildings: bâtiment, bât, escalier

unit_names:
  left: gauche
  right: droite
  ground: rdc, rez de chaussée

boxes: bp, b p, boîte postale, case postale, cp

houses: résidence, château, ferme

no_addresses: inconnu, inconnue, sans domicile fixe, sdf, npai
