# The legal forms of companies in all countries: each short form, with its other spellings.
# Dots and spaces between letters do not count, so llc stands for L.L.C. and L L C too.

legal_forms:
  # English-speaking countries
  inc: incorporated, incorp
  corp: corporation, corpn
  co: company, u co
  ltd: limited
  llc: limited liability company, limited liability co, ltd liability co, limited liability corporation
  pllc: professional limited liability company
  llp: limited liability partnership
  lllp: limited liability limited partnership
  lp: limited partnership
  plc: public limited company
  pc: professional corporation
  pa: professional association
  pbc: public benefit corporation
  na: national association
  cic: community interest company
  cio: charitable incorporated organisation
  dac: designated activity company
  clg: company limited by guarantee
  ulc: unlimited company, unlimited liability company, unltd
  teo: teoranta
  pty: proprietary
  pvt ltd: private limited, private ltd, pvt limited, p ltd, private limited company
  pvt:
  pte:
  opc:
  sdn: sendirian
  bhd: berhad
  # German-speaking countries
  gmbh: gesellschaft mit beschränkter haftung, gesmbh, ges mbh, gesellschaft mbh, gmb, gmb h
  ggmbh:
  mbh:
  ag: aktiengesellschaft
  kg: kommanditgesellschaft
  kgaa: kommanditgesellschaft auf aktien
  ohg: offene handelsgesellschaft
  gbr: gesellschaft bürgerlichen rechts
  ug: ug haftungsbeschränkt, unternehmergesellschaft, unternehmergesellschaft haftungsbeschränkt
  ev: eingetragener verein
  eg: eingetragene genossenschaft
  ek: eingetragener kaufmann, e kfm
  og:
  partg: partg mbb
  se: societas europaea
  # French, Spanish, Portuguese, Italian and Romanian
  sa: société anonyme, sociedad anónima, sociedade anônima, spółka akcyjna, s/a
  sarl: société à responsabilité limitée, sa rl
  sas: société par actions simplifiée, sociedad por acciones simplificada
  sasu:
  eurl: entreprise unipersonnelle à responsabilité limitée
  snc: société en nom collectif, società in nome collettivo
  sci: société civile immobilière
  scs:
  sca:
  scop:
  selarl:
  gie:
  sicav:
  asbl:
  sprl:
  cie: et cie, et compagnie
  ltée: limitée
  sl: sociedad limitada
  slu: sociedad limitada unipersonal
  sau:
  sll:
  slp:
  sac:
  scoop: s coop, sociedad cooperativa
  sa de cv: sociedad anónima de capital variable
  sab de cv:
  sapi de cv:
  s de rl:
  s de rl de cv:
  eirl:
  cia: y cia, compañía, y compañía
  ltda: limitada
  lda: unipessoal lda
  eireli:
  spa: società per azioni
  srl: società a responsabilità limitata, sociedad de responsabilidad limitada
  srls:
  scarl:
  sagl:
  # Dutch
  bv: besloten vennootschap
  nv: naamloze vennootschap
  vof: vennootschap onder firma
  cv: commanditaire vennootschap
  bvba:
  cvba:
  vzw:
  # Nordic and Baltic countries
  ab: aktiebolag, aktiebolaget, ab publ
  hb: handelsbolag
  kb: kommanditbolag
  as: a/s, aksjeselskap, aktieselskab, akciová společnost, anonim şirketi
  asa: allmennaksjeselskap
  aps: anpartsselskab
  i/s:
  k/s:
  amba:
  oy: osakeyhtiö
  oyj:
  ky:
  ehf:
  hf:
  oü: osaühing
  sia:
  uab:
  # Central and eastern Europe, Greece and Turkey
  sp z oo: sp z o o, sp zoo, spzoo, spółka z oo, spółka z o o, spółka z ograniczoną odpowiedzialnością
  spk: sp k, spółka komandytowa
  spj: sp j, spółka jawna
  sro: spol s ro, spol s r o, spol sro, společnost s ručením omezeným
  kft: korlátolt felelősségű társaság
  zrt:
  nyrt:
  bt:
  doo:
  dd:
  ood:
  eood:
  ead:
  shpk:
  ооо: общество с ограниченной ответственностью
  оао: открытое акционерное общество
  зао: закрытое акционерное общество
  пао: публичное акционерное общество
  ао: акционерное общество
  тов: товариство з обмеженою відповідальністю
  тоо:
  ooo:
  oao:
  zao:
  pao:
  tov:
  jsc: joint stock company
  ojsc: open joint stock company
  cjsc: closed joint stock company
  pjsc: public joint stock company
  αε:
  επε:
  ltd şti: limited şirketi
  # Asia
  kk: kabushiki kaisha, kabushiki gaisha
  gk: godo kaisha
  yk: yugen kaisha
  株式会社: (株)
  有限会社: (有)
  合同会社:
  有限公司: 有限责任公司
  股份有限公司:
  주식회사: (주)
  pt: perseroan terbatas
  tbk:
  pcl: public company limited
  fze:
  fzco:
  fzc:
  fz llc:
  dmcc:
  wll:
  saog:

# These may also stand before the name.
leading_forms: >
  nv, bv, vof, vzw, sarl, sas, eurl, sci, selarl, sprl, asbl, oy, ab, aktiebolaget, uab, sia, oü, pt,
  ооо, оао, зао, пао, ао, тов, тоо, ooo, oao, zao, pao, tov, jsc, ojsc, cjsc, pjsc, llc,
  株式会社, 有限会社, 合同会社, 주식회사

also_names: sa, se, as, co, na, ek, ky, teo, sas, sia, asa, sau, sac, cia, doo, dac, amba, cio, pao, zao, tov
