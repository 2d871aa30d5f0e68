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

no_names: inconnu, inconnue, anonyme

stock_words: >
  inconnu, inconnue, anonyme, supprimé, supprimée, homme, femme, cliente, utilisateur, donateur,
  compte, comptoir, divers, de passage, invité, essai, nom, prénom, sans

newborns: nouveau né, nouveau née, bébé garçon, bébé fille

birth_names: née, nom de naissance, nom de jeune fille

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

headers:
  given_name: prénom
  middle_name: deuxième prénom
  surname: nom de famille, nom de naissance, nom de jeune fille
  full_name: nom complet, nom prénom, prénom nom, nom et prénom
  any_name: nom
  company: société, entreprise, raison sociale, fournisseur
  birth: naissance, ddn, né le
  gender: sexe
  personal_id: nir, sécurité sociale, passeport, permis de conduire, cni
  tax_id: tva, siren, siret
  bank_account: rib, compte bancaire
  email: courriel
  phone: portable
  street: rue, voie
  house_number: numéro de rue, numéro de voie
  city: ville, commune, localité
  region: département
  postal_code: cp
  country: pays
  other_date: création, décès, inscription, commande
  other_party: employeur, mère, père, conjoint, interlocuteur, lieu de naissance, nationalité

genders:
  m: h, homme, masculin
  f: femme, féminin

given_names: >
  alexandre, camille, françois, isabelle, jacques, jean, marie, michel, nathalie, nicolas, philippe,
  pierre, sophie, sylvie

colours:
  black: noir, noire
  white: blanc, blanche
  silver: argent
  grey: gris
  red: rouge
  blue: bleu, bleue
  green: vert, verte
  yellow: jaune
  brown: marron

wearers:
  men: homme
  women: femme

# Headers and values that golden records go by. A * stands for any letters.
yes_words: oui, o, vrai, actif
no_words: non, faux, inactif, aucun
negations: pas, ne, sans, jamais, aucune
deaths: décédé*, décès, dcd, défunt*
refusals: désabonn*, désinscri*, bloqué*, blocage, bloctel, liste rouge, liste noire, opposition, opposé, ne pas *,
  ne plus *, npc, stop pub, pas de pub*, non abonné*, interdit*, suspendu*, radié*
undeliverable: npai, pnd
consents: consentement*, accepte, acceptation, accord, autorise, autorisée, autorisation, abonné, abonnée, inscrit,
  inscrite, souhaite, débloqué*, vivant*
mailings: publicité*, pub, prospection, démarchage, infolettre, lettre d'information, offres, sollicit*
channels: courriel*, courrier*, appel, appels, appeler, contacter, abonnement
stops: refus, refusé, refusée, retiré, retrait, révoqué, exclu, exclue
flag_words: est, statut, état, o n, oui non, le, du, par, recevoir, commerciale, fournisseur, motif
totals: somme, cumul*, totale, nombre de, nb, nbre
activities: dépense*, montant, chiffre d'affaires, ventes, solde, commandes, achats, dons, visites, réservations,
  factures
no_totals: moyen, moyenne, taux, pourcentage, plafond, annuel*, prix, salariés, employés, effectif, enfants, pièces,
  jours
firsts: premier, première, depuis, créé, création, inscription, adhésion
lasts: dernier, dernière
