# English, with the titles and names from elsewhere that English-speaking records often hold.
# docs/policy/locales.md says what each section means.

titles: >
  mr, mrs, ms, miss, mx, mister, master, madam, messrs, dr, doctor, prof, professor, assoc prof,
  associate professor, asst prof, sir, dame, lord, lady, hon, honorable, honourable, the hon,
  the honorable, the honourable, rt hon, the rt hon, right honourable, rev, revd, reverend, the rev,
  the revd, the reverend, very rev, rt rev, most rev, fr, father, sr, sister, bro, brother,
  mother, msgr, monsignor, pastor, deacon, elder, canon, bishop, archbishop, cardinal, chaplain,
  rabbi, cantor, imam, sheikh, shaikh, haji, alhaji, swami, pandit, shri, sri, smt, capt, cpt,
  captain, col, colonel, gen, general, brig, brigadier, maj, major, lt, lieut, lieutenant, ltc,
  ltjg, 1lt, 2lt, sgt, ssgt, msgt, tsgt, ssg, sfc, sergeant, staff sergeant, cpl, corporal, pvt,
  pfc, spc, cdr, cmdr, lcdr, commander, adm, admiral, ens, ensign, det, detective, insp, inspector,
  officer, constable, chief, sheriff, judge, justice, atty, attorney, adv, sen, senator, rep, gov,
  governor, mayor, pres, president, amb, ambassador, cllr, councillor, coach, nurse, engr, dott,
  dottssa, sig, avv, chef, sgt 1st class, sergeant first class, petty officer, wing cdr,
  air marshal, field marshal, rear admiral, vice admiral, lance corporal, mst, mosammat,
  a/prof

male_titles: mr, mister, sir
female_titles: mrs, ms, miss, madam, dame, lady

credentials: >
  phd, ph d, dphil, edd, ed d, psyd, psy d, pharmd, pharm d, thd, dmin, dba, dsc, scd, drph, dd,
  md, m d, do, dds, d d s, dmd, dvm, vmd, dpm, dpt, dc, od, nd, aud, dnp, mbbs, mbchb, mbbch, bds,
  rn, r n, lpn, lvn, np, np c, fnp, fnp c, aprn, arnp, crnp, crna, cnm, cns, cnp, cna, ccrn, pmhnp,
  bc, pa, pa c, pac, pt, ot, otr, otr/l, slp, ccc slp, rd, rdn, rdh, rph, rrt, emt, lmt, lac,
  lcsw, licsw, lmsw, lisw, lsw, msw, lpc, lpcc, lcpc, lmhc, lmft, mft, bcba, ncc, abpp,
  facs, facp, facc, facog, faap, faafp, facep, faan, frcs, frcp, frcpc, fracp, mrcp, mrcs, mrcgp,
  mrcvs, esq, esquire, jd, llb, llm, qc, kc, cpa, cfa, cfp, cma, cia, cfe, clu, chfc, cpcu, ea,
  aca, acca, fca, fcca, mba, emba, mpa, mph, mha, mfa, mdiv, mphil, msc, msn, mls, ms, ma, med,
  meng, ba, bs, bsc, bsn, bfa, bba, beng, pe, peng, p eng, ceng, aia, faia, riba, rics, mrics,
  leed ap, pmp, cissp, cisa, phr, sphr, shrm cp, obe, mbe, cbe, kbe, dbe, frs, frsa, jp, mp, mep,
  sj, osb, ofm, usn, usmc, usaf, uscg

also_names: >
  master, lord, lady, hon, father, brother, mother, pastor, deacon, elder, canon, bishop, cardinal,
  cantor, imam, sheikh, shaikh, haji, alhaji, swami, pandit, shri, sri, col, gen, general, maj,
  major, sergeant, constable, chief, sheriff, judge, justice, sen, mayor, coach, nurse, sig, bro,
  do, ma, ba, pa, pe, ea, ot, od, aud, mba, med, meng, beng, peng, ceng, lac, edd, cia, aca, aia,
  riba, obe, pac, or, baron, earl, duke, born

generations:
  jr: jnr, junior, filho, filha, the younger
  sr: snr, senior, the elder
  i: 1st, the first
  ii: 2nd, 2d, the second, the 2nd, sobrinho
  iii: 3rd, 3d, the third, the 3rd, neto, neta
  iv: 4th, the fourth, the 4th, bisneto
  v: 5th, the fifth, the 5th

remarks: >
  deceased, decd, dec'd, the late, estate of, the estate of, est of, retired, retd, ret, inactive,
  duplicate, do not use, do not mail, do not call, do not contact, attn, trustee, ttee, executor,
  et al, et ux, and family, & family, and wife, & wife, and spouse, & spouse, jtwros

remark_starts: c/o, care of, nee, aka, a/k/a, fka, f/k/a, formerly, s/o, d/o, w/o

offices: >
  of, baron, baroness, baronet, bt, viscount, viscountess, earl, countess, marquess, duke, duchess,
  ceo, cfo, coo, cto, vp, president, director, manager, secretary, treasurer, chairman, owner,
  attorney at law

joiners: and, or, and/or

particles: st, saint, bin, binti, bint, ibn, al, el, abu, di, da, dos, das, della, dal, degli

nicknames:
  mohammed: md, mohd, mohammad, mohamed, muhammad, muhammed, mohamad
  william: wm
  james: jas
  joseph: jos
  benjamin: benj
  edward: edw
  samuel: saml
  richard: richd
  margaret: margt
  elizabeth: eliz
  charles: chas
  thomas: thos
  robert: robt
  george: geo
  alexander: aleksandr, aleksander, alexandr, sasha

no_names: >
  unknown unknown, name unknown, no name, noname, not given, test test, test user, test customer,
  first last, firstname lastname, fnu lnu, anonymous, occupant, the occupier, resident,
  current resident, homeowner, customer, valued customer, cash customer, walk in, guest user, tbd,
  current occupant, the occupant, the resident, the homeowner, the householder, postal customer,
  walk in customer, guest customer, unknown customer, name withheld, redacted, accounts payable,
  self employed, unemployed, not employed, private individual, no company, deleted, foo bar, na na,
  unknown man, unidentified man, baby a, baby b,
  unidentified, unnamed, asdf, qwerty, testuser, walkin, cash sale, cash sales, new customer, new user

stock_words: >
  unknown, unk, unidentified, unnamed, anonymous, anon, anonymised, anonymized, deleted, removed,
  erased, redacted, withheld, gdpr, former, closed, inactive, test, tester, testing, testuser, qa,
  demo, dummy, fake, sample, example, default, temp, generic, misc, asdf, asdfg, qwerty, abc, aaa, xx,
  xxx, xxxx, test1, test2, test123, none, null, no, not, given, provided, available, name, first, last,
  firstname, lastname, surname, fnu, lnu, male, female, woman, boy, girl, baby, infant, twin,
  child, adult, person, patient, trauma, user, account, member, customer, client, contact, donor,
  subscriber, employee, student, vendor, supplier, guest, visitor, checkout, order, walk in, walkin,
  one time, onetime, valued, current, resident, occupant, retail, store, counter, online, web, pos

newborns: >
  baby boy, baby girl, babyboy, babygirl, baby male, baby female, baby of, baby twin, newborn,
  newborn boy, newborn girl, infant boy, infant girl, infant male, infant female, male infant,
  female infant, unborn, twin boy, twin girl, twin a, twin b, twin 1, twin 2, baby 1, baby 2,
  infant a, infant b

# Real people have these too, so they are blank only where a policy's `ignore` lists them.
sample_names: john doe, jane doe, baby doe, joe bloggs, mickey mouse, donald duck

birth_names: nee, born, formerly, previously, maiden name, birth name, fka

spellings:
  yusuf: yousef, yousif, yousuf, youssef, yosef, yusef, yusif
  muhammad: mohammed, mohamed, mohammad, muhammed, mohamad, mouhamed
  ahmad: ahmed
  omar: umar
  uthman: osman, othman, usman
  husayn: hussein, hussain, husain, hossein, hossain
  sulayman: suleiman, sulaiman, soliman
  abdullah: abdallah, abdulla, abdellah
  ismail: ismael, esmail, esmaeil
  faisal: faysal, feisal, faycal
  jamal: djamel, gamal, jamel
  aisha: ayesha, aicha, aysha, aishah
  layla: leila, laila, leyla
  zaynab: zeinab, zainab, zineb
  maryam: mariam, meryem, mariyam
  khadija: khadijah, khadidja
  fatima: fatimah, fatemeh, fatema
  yasmin: yasmine, yasmeen
  yevgeny: evgeny, evgeni, evgenii, yevgeniy
  ekaterina: yekaterina
  elena: yelena
  chaim: haim, hayim
  lakshmi: laxmi

organisation_words: >
  academy, accounting, advisors, agency, airlines, apartments, architects, associates, association,
  assn, assoc, attorneys, auto, automotive, bakery, bank of, bistro, boutique, brewery, brewing,
  bros, brothers, builders, cafe, capital, carpentry, catering, center, centre, charity,
  chiropractic, church of, city of, cleaners, cleaning, clinic, club, college, committee,
  communications, construction, consultants, consulting, contracting, contractors, council, county,
  credit union, daughters, dental, dentistry, department, dept, design, designs, development,
  distribution, electric, electrical, electronics, energy, engineering, enterprise, enterprises,
  equipment, estates, farms, finance, financial, fitness, florist, flooring, foods, foundation,
  freight, fund, furniture, garage, global, group, hardware, haulage, health, healthcare, heating,
  holding, holdings, homes, hospital, hotel, imports, industries, institute, insurance,
  international, intl, investments, joinery, laboratories, labs, landscaping, law firm, law office,
  law offices, leasing, legal, library, logistics, management, manufacturing, marketing, media,
  medical, mfg, ministries, ministry, mortgage, motors, museum, orthodontics, painting, partners,
  partnership, pharmacy, photography, pizza, plumbing, printing, productions, products, properties,
  publishing, realty, rentals, repair, repairs, restaurant, roofing, salon, school, service,
  services, shipping, shop, society, software, solicitors, solutions, sons, & son, and son, storage,
  store, stores, studio, studios, supplies, supply, systems, technologies, technology, tools,
  trading, transport, travel, trucking, trust, university, ventures, veterinary, wholesale,
  accountants, advertising, aviation, bakeries, bookkeeping, books, butchers, cabinets, ceramics,
  childcare, coffee, computers, concrete, dairy, decorating, deli, diner, drywall, events,
  excavating, fencing, flowers, gallery, glazing, grocery, hvac, interiors, jewelers, landscapes,
  machinery, masonry, movers, moving, nursery, optical, opticians, optometry, paving, pediatrics,
  physiotherapy, plastering, plastics, plumbers, real estate, recruitment, remodeling, removals,
  scaffolding, security, staffing, surgery, taxi, telecom, textiles, therapy, tires, towing,
  upholstery, welding, winery, works, antiques, autos, barbers, boats, carpets, cars, cycles, decor,
  fashion, funeral, gifts, jewelry, kitchens, lumber, meats, metals, music, produce, seafood, signs,
  sports, timber, tours, tyres, windows, wines, yoga

# Surnames end so too, so these only make a further word doubtful.
trade_endings: >
  craft, crafts, work, works, ware, wares, wear, care, tech, smiths, ing, ings, ery, eries, stry,
  ntry, ics, ical, ist, ists, cian, cians, tion, tions, sion, sions, ment, ments, ance, ancy, ency,
  ure, ures, ology, graphy, pathy, therapy, ers, ors, ants, ials, ices

company_remarks: >
  dba, d/b/a, doing business as, t/a, trading as, fka, f/k/a, formerly, c/o, in liquidation,
  in administration, in receivership, dissolved, do not use, inactive, duplicate,
  a delaware corporation

company_words:
  bros: brothers
  intl: international
  mfg: manufacturing
  assn: association
  services: svcs
  management: mgmt
  holdings: hldgs
  group: grp
  national: natl
  department: dept
  university: univ
  hospital: hosp
  st: saint

numerals:
  1: one, first
  2: two, second
  3: three, third
  4: four, fourth
  5: five, fifth
  6: six, sixth
  7: seven, seventh
  8: eight, eighth
  9: nine, ninth
  10: ten, tenth
  11: eleven, eleventh
  12: twelve, twelfth

number_signs: no, num, number

fillers: the, of, and, c/o

street_types:
  st: street, str, saint
  ave: avenue, av, avn
  rd: road
  dr: drive, drv
  ln: lane
  blvd: boulevard, boul, bd
  ct: court, crt
  cir: circle, circ
  pl: place
  ter: terrace, terr, tce
  pkwy: parkway, pky
  hwy: highway
  sq: square
  trl: trail
  cres: crescent
  cl: close
  aly: alley
  plz: plaza
  way: wy
  expressway: expy
  freeway: fwy
  turnpike: tpke
  gardens: gdns
  grove: grv, gro
  parade: pde
  circuit: cct
  crossing: xing
  cove: cv
  loop:
  mews:
  pike:
  row:
  walk:

street_words:
  hts: heights
  mt: mount
  ft: fort
  mountain: mtn
  center: ctr, centre
  junction: jct
  mlk: martin luther king, martin luther king jr, mlk jr, m l king

routes:
  rr: rural route, r r, rural rte, rfd
  hc: highway contract, hcr
  rte: route, rt
  hwy: highway
  county rd: county road, co rd
  state rd: state road
  psc:
  cmr:

directions:
  n: north
  s: south, so
  e: east
  w: west
  ne: northeast, north east, n e
  nw: northwest, north west, n w
  se: southeast, south east, s e
  sw: southwest, south west, s w

ordinals:
  1st: first
  2nd: second
  3rd: third
  4th: fourth
  5th: fifth
  6th: sixth
  7th: seventh
  8th: eighth
  9th: ninth
  10th: tenth
  11th: eleventh
  12th: twelfth

units: >
  unit, apartment, apt, appt, apmt, flat, flt, suite, ste, room, rm, lot, space, spc, trailer, trlr,
  office, ofc, dept, shop, studio, condo, cabin, site, slip, pmb, maisonette, penthouse, ph,
  townhouse

floors: floor, fl, flr, level, lvl, floor flat

buildings: building, bldg, bld, block, blk, tower

unit_names:
  rear:
  front: frnt
  upper: uppr, upstairs
  lower: lowr, downstairs
  basement: bsmt
  ground: gnd
  top:
  garden:
  left:
  right:
  penthouse: ph
  ii:
  iii:
  iv:

boxes: >
  po box, p o box, pobox, post office box, post box, pob, p o b, gpo box, g p o box, box, bx,
  private bag, locked bag

houses: cottage, cottages, house, farm, farmhouse, lodge, manor, barn, villa, bungalow, mansions, rectory

no_addresses: >
  no address, no fixed abode, no fixed address, nfa, homeless, address unknown, same as above,
  same, tbd, tba, general delivery, return to sender, bad address, unknown, unknown address,
  not known, undeliverable, gone away, address withheld

regions:
  al: alabama
  ak: alaska
  az: arizona
  ar: arkansas
  ca: california, calif
  co: colorado
  ct: connecticut, conn
  de: delaware
  dc: district of columbia, d c
  fl: florida, fla
  ga: georgia
  hi: hawaii
  id: idaho
  il: illinois
  in: indiana
  ia: iowa
  ks: kansas
  ky: kentucky
  la: louisiana
  me: maine
  md: maryland
  ma: massachusetts, mass
  mi: michigan
  mn: minnesota
  ms: mississippi
  mo: missouri
  mt: montana
  ne: nebraska
  nv: nevada
  nh: new hampshire
  nj: new jersey, n j
  nm: new mexico
  ny: new york, n y
  nc: north carolina
  nd: north dakota
  oh: ohio
  ok: oklahoma
  or: oregon
  pa: pennsylvania
  ri: rhode island
  sc: south carolina
  sd: south dakota
  tn: tennessee
  tx: texas
  ut: utah
  vt: vermont
  va: virginia
  wa: washington, western australia
  wv: west virginia
  wi: wisconsin
  wy: wyoming
  pr: puerto rico
  vi:
  gu:
  as:
  mp:
  fm:
  mh:
  pw:
  aa:
  ae:
  ap:
  ab: alberta
  bc: british columbia
  mb: manitoba
  nb: new brunswick
  nl: newfoundland, newfoundland and labrador
  ns: nova scotia
  nt: northwest territories, northern territory
  nu: nunavut
  on: ontario, ont
  pe: prince edward island
  qc: quebec
  sk: saskatchewan
  yt: yukon
  act: australian capital territory
  nsw: new south wales
  qld: queensland
  sa: south australia
  tas: tasmania
  vic: victoria

# Their postal codes start with a zero, which spreadsheets drop.
zero_regions: >
  ct, connecticut, ma, massachusetts, me, maine, nh, new hampshire, nj, new jersey, ri,
  rhode island, vt, vermont

countries:
  us: america, u s, u s a
  gb: uk, u k, great britain, britain, england, scotland, wales, northern ireland
  nl: holland
  ru: russia
  kr: korea, republic of korea
  tr: turkey
  ae: uae
  ie: republic of ireland, eire
  ci: ivory coast
  cn: prc
  cd: drc, dr congo, democratic republic of the congo
  mk: macedonia
  mm: burma
  sz: swaziland
  cv: cape verde
  va: vatican, vatican city
  bn: brunei
  ps: palestine
  xk: kosovo

headers:
  given_name: first name, given, given name, forename, f name, =first, christian name, name first, first nm
  middle_name: =middle, name middle, middle name, middle initial, m name, midl name, mid name, mi, s name, second given name, patronymic
  surname: surname, last name, family name, l name, =last, name last, last nm, maiden name, birth name
  full_name: >
    full name, name full, first and surname, first and last name, customer name, patient name, member name, person name,
    donor name, employee name, student name, voter name, display name
  any_name: name, nm
  company: >
    company, firm, organisation, organization, org, business name, vendor, supplier, legal name,
    trading name
  birth: birth, dob, born, birthday, birthdate, bdate, bday, yob
  age: age
  gender: gender, sex
  personal_id: >
    ssn, social security, soc sec, passport, national id, national insurance, nino, ni number, sin,
    drivers license, driver license, drivers licence, driving licence, driving license, dl number,
    dl no, dln, nhs, medicare, personal id, personal number, id card, identity card, identity number,
    citizen id, npi, itin, tfn
  file_number: mrn, medical record, patient id, patient no, patient number, voter id, voter number, voter reg
  tax_id: >
    tax, tax id, taxpayer, tin, vat, vatin, ein, fein, lei, duns, abn, acn, gstin, crn, company number,
    company no, company reg, register number, registry number, commercial register
  bank_account: iban, bank account, bank acct, bank acc
  email: email, e mail, mail
  phone: phone, telephone, tel, mobile, mob, cell, ph
  fax: fax, telefax
  street: street, address, addr, address line, road, thoroughfare
  house_number: house number, house no, house num, street number, street no, street num, building number
  unit_number: unit number, unit no, apt, apartment, suite, flat, =unit, address 2, addr 2, line 2, address line 2
  city: city, town, suburb, locality, municipality
  region: state, province, county, region
  postal_code: zip, zipcode, postal, postcode, post code, pincode, pin code, eircode
  country: country, ctry, cntry
  latitude: lat, latitude
  longitude: lon, lng, long, longitude, longtitude
  updated_at: updat, update, updated, modif, modified, changed
  other_date: >
    created, death, died, dod, deceased, hire, hired, joined, join, start, end, since, order, invoice,
    registered, registration, signup, issue, issued, expiry, expires, expiration, visit, admission,
    founded, published, release, purchase, opened, closed
  contact: contact
  other_party: >
    employer, mother, mothers, father, fathers, parent, spouse, partners, partner name, wife, husband,
    guardian, kin, nok, emergency, contact person, referrer, referred by, manager, doctor, physician,
    gp, sales rep, salesperson, agent, created by, updated by, modified by, birth place, birthplace,
    place of birth, nationality, citizenship, issuing, school, bank name
  no_meaning: >
    type, status, flag, verified, opt, opted, user name, nickname, file name, host name, ip, mac, url, web address,
    ethnicity, capacity, estate, amount, rate, percentage, category, description, comment, note, notes

genders:
  m: male, man, boy
  f: female, woman, girl

given_names: >
  ahmed, ahmet, aleksandr, alessandro, ali, amit, anders, andrea, andrzej, anil, anna, annika, ayse,
  chiara, christian, claudia, daniel, dmitry, elena, emre, erik, fatima, fatma, francesca, francesco,
  giovanni, giulia, giuseppe, hassan, hiroshi, hussein, ibrahim, ingrid, irina, ivan, joao, johan, julia,
  katarzyna, krzysztof, lars, laura, luca, lucas, luigi, magdalena, marco, mario, matteo, mehmet,
  mohamed, mohammed, muhammad, mustafa, natalia, olga, omar, paolo, piotr, priya, rahul, raj, sanjay,
  sara, sergey, sofia, sunita, takashi, tatiana, tomasz, vladimir, yuki, zeynep, александр, алексей,
  анастасия, андрей, анна, владимир, дмитрий, екатерина, елена, иван, ирина, мария, михаил, наталья,
  николай, ольга, светлана, сергей, татьяна, юлия

colours:
  black: blk
  white: wht
  silver: slv
  grey: gray
  red: []
  blue: []
  green: []
  yellow: []
  orange: []
  purple: violet
  pink: []
  brown: []
  gold: []
  beige: []
  navy: []
  teal: []
  turquoise: []

sizes:
  xs: []
  small: s
  medium: m
  large: l
  xl: []
  xxl: 2xl
  xxxl: 3xl

editions: plus, pro, max, mini, lite, ultra

wearers:
  men: mens
  women: womens, ladies
  boys: []
  girls: []

# Headers and values that golden records go by. A * stands for any letters.
yes_words: yes, y, true, t, 1, x, on, checked, ticked, active, enabled, ok
no_words: no, n, false, f, 0, 00, off, unchecked, none, inactive, disabled
negations: no, not, non, never, dont, cannot, cant, without
deaths: deceased, decd, dead, died, death, dod, passed away, demise, mortality
refusals: removed from list, remove from list, never contact,
  opt out*, opted out, opts out, unsub*, do not*, do not *, dont *, dnc, dnm, dne, dnd, dns flag, tps, mps,
  robinson list, not subscribed, non subscribed, no consent, no contact, no marketing, no mailing*, no solicit*,
  no promo*, objection, objected, complained, spam complaint, suppress*, blocked, blacklist*, black list*, blocklist*,
  block list*, denylist*, banned, barred, debarred, embargo*, sanctioned, frozen account, on hold, suspended,
  processing restricted, restrict processing
undeliverable: bounced, hard bounce*, cleaned, undeliverable, gone away, returned mail
consents: consent*, opt in, opted in, opts in, doi, subscribe, subscribed, subscription status, accept, accepts,
  accepted, agree, agreed, agrees, allow, allows, allowed, permission, permitted, granted, ok to, contactable,
  mailable, emailable, callable, marketable, contact pref*, mail pref*, email pref*, marketing pref*, alive,
  is living, unblocked, gdpr
mailings: partners, third party, third parties,
  marketing, mktg, newsletter*, mailing list, mailings, mailshot*, advertising, ads, promo, promos,
  promotion*, offers, solicit*, telemarketing, appeals, fundraising, catalog, catalogue, data sharing, profiling
channels: email*, e mail*, mail, mailing, post, postal, letter, letters, phone, telephone, tel, mobile, call, calls,
  sms, text, texts, fax, whatsapp, push, contact, communication*, notifications, subscriber, subscription
stops: stop, stopped, block, hold, lock, locked, frozen, exclude, excluded, exclusion, out, refuse, refused, refusal,
  decline, declined, denied, deny, rejected, revoked, withdrawn, withdrawal, restricted, robinson
flag_words: is, flag, flg, ind, indicator, yn, y n, yes no, status, state, code, reason, date, dt, at, on, of, by, to,
  for, from, via, ok, can, may, want, wants, receive, receives, send, opt, enabled, direct, bulk, all, customer,
  client, donor, member, account, vendor, supplier, payment, posting, purchasing, order, delivery, billing, credit,
  central, c
totals: total, totals, tot, sum, count, cnt, number of, no of, lifetime, cumulative, ytd, to date
activities: spent, spend, spending, ltv, clv, revenue, sales, turnover, amount, amt, paid, balance, points, orders,
  purchases, transactions, payments, invoices, returns, refunds, donations, donated, gifts, giving, visits, logins,
  sessions, bookings, stays, nights, claims, tickets, opens, clicks
no_totals: avg, average, mean, median, min, minimum, max, maximum, largest, highest, lowest, smallest, per, rate,
  ratio, pct, percent*, share, rank, score, tier, level, band, limit, target, id, key, code, zip, phone, rep,
  region, territory, office, org, group, district, channel, days, age, date of, since, price, employee*, staff,
  headcount, children, kids, dependents, household, people, population, pages, page, tracks, track, rooms, room, beds,
  bed*, bath*, floors, area, weight, length, size, assets, income, salary, annual revenue, annual sales,
  annual turnover
firsts: first, earliest, since, created, creation, create date, joined, join date, signup, sign up, signed up,
  registered, registration, enrolled, enrollment, enrolment, acquired, acquisition, date added, date opened,
  account opened, open date
lasts: last, latest, recent
