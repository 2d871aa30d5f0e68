"""Invented pairs of values, and whether each pair is one thing or two."""


def _pairs(text):
    return [tuple(side.strip() for side in line.split("|")) for line in text.strip().splitlines()]


SAME_NAMES = _pairs("""
    Ines Calloway, LCSW | Ines Calloway
    Ines Calloway, MSN, APRN, FNP-BC | CALLOWAY, INES
    Ines Calloway PA-C | Ines Calloway
    Ines Calloway, CWOCN | Ines Calloway
    INES CALLOWAY, CRTT | Ines Calloway
    Calloway, Ines, Ph. D. | Ines Calloway
    Hugh Penry, D.O. | Hugh Penry
    Hugh Penry, DO | Penry, Hugh
    Hugh Penry, Sales Director | Hugh Penry
    Hugh Penry, 2nd Earl of Tal | Penry, Hugh
    Olmedo Ruiz, Earl | Earl Olmedo
    Hugh Penry MBA | Hugh Penry
    Hugh Penry, Esq. | The Hon. Hugh Penry
    Lt. Col. Hugh Penry, USMC (Ret.) | Hugh Penry
    Major Hugh Penry | Penry, Maj. Hugh
    Prof. Dr. med. Uwe Brandl | Herr Uwe Brandl
    Sra. Nuria Olmedo | Olmedo, Nuria
    Estate of Hugh Penry | Hugh Penry - DECEASED
    Hugh Penry [do not mail] | Hugh Penry c/o Ann Lee
    Robert "Bob" Penry | Robert Penry
    Bob Penry | PENRY, ROBERT J
    Cdre. Hugh Penry | Hugh Penry
    Wm. Hugh Penry | William Penry
    Doctor, Zarin | Zarin Doctor
    Ігор Гнатюк | Ihor Hnatiuk
    Алексей Фёдоров | Alexei Fyodorov
    राहुल शर्मा | Rahul Sharma
    Do, Linh | Linh Do
    Ba, Amadou | Amadou Ba
    MBA, NGOZI | Ngozi Adaeze Mba
    Meng, Li | Li Meng
    Bishop, Anne | Anne Bishop
    Judge, Aaron | Aaron Judge
    Sen, Amartya | Amartya Sen
    Senior, Paul | Paul Senior
    Sa, Maria | Maria Sa
    Md. Nasir Hossain | Mohammad Nasir Hossain
    Md Nasir Hossain | Hossain, Md Nasir
    Md. Nasir Hossain | Nasir Hossain
    Olmedo Ruiz, Nuria | Nuria Olmedo
    de la Vega Soto, Ana | Ana de la Vega
    José Ortega y Gasset | Ortega y Gasset, José
    Berg, Jan van der | Jan van der Berg
    Jan Vanderberg | van der Berg, Jan P
    Anne Smith-Jones | Smith Jones, Anne
    Niamh O Rourke | O'ROURKE, NIAMH M
    Luca D Angelo | Luca D'Angelo
    Ian Mac Leod | Ian MacLeod
    Mary Ann Keel | Maryann Keel
    Penry Hugh | Hugh Penry
    H. Penry | Hugh Penry
    Hugh T. Penry | Hugh Thomas Penry
    Penry III, Hugh | Hugh Penry 3rd
    Penry, Hugh, Jr. | Hugh Penry
    Jonathan Penry | Jonahtan Penry
    Jürgen Möller | JUERGEN MOELLER
    Jürgen Möller | Jurgen Moller
    Юрий Соколов | Yuri Sokolov
    Сергей Кузнецов | Kuznetsov, Sergei
    Наталья Орлова | Natalia Orlova
    Александр Щукин | Alexander Shchukin
    Γιώργος Παπαδόπουλος | Giorgos Papadopoulos
    محمد حسن | Mohammed Hassan
    王小明 | Xiaoming Wang
    김민준 | Min-jun Kim
    Hugh & Ines Penry | PENRY, HUGH AND INES
    Hugh & Ines Penry | Ines Penry and Hugh Penry
    Hugh & Ines Penry | Hugh Penry
    Mr and Mrs Hugh Penry | Hugh Penry
    PENRY ROOFING, INC. | Penry Roofing
    Quillon Vantry Ltd | Quillon Vantry
    Penry & Sons Ltd | Penry and Sons
    Brandl Bau GmbH & Co. KG | Brandl Bau
    The Penry Group, L.L.C. | Penry Group
    Ines Calloway, LCSW-R | Ines Calloway
    Mª José Olmedo | Maria Jose Olmedo
    Miss Ines Calloway | CALLOWAY, MRS INES
    Hugh Penry, MS PhD | Mr Hugh Penry
    Master Sgt Ines Calloway | Ms Ines Calloway
    Mr and Mrs H Penry | Mr H Penry
    Ines Calloway-King | Ines Calloway
    Ines Calloway Peters | Ines Calloway
    Hugh Tom Fleming | Hugh Fleming
""")

OTHER_NAMES = _pairs("""
    Ines Calloway, LCSW | Ruth Calloway, LCSW
    Ines Calloway, CWOCN | Ruth Calloway, CWOCN
    Rev. Hugh Penry | Rev. Alun Penry
    Md. Nasir Hossain | Md. Jamal Hossain
    Mohd Nasir Hossain | Mohd Jamal Hossain
    Olmedo Ruiz, Nuria | Pardo Ruiz, Nuria
    Olmedo Ruiz, Nuria | Olmedo Pardo, Nuria
    Nuria Olmedo Ruiz | Nuria Ruiz Olmedo
    LI NA | LI SE
    Do, Linh | Ma, Linh
    Hugh Penry II | Hugh Penry III
    Penry Jr, Hugh | Hugh Penry Senior
    Uwe Brandl jun. | Uwe Brandl sen.
    Hugh A Penry | Hugh B Penry
    Mrs Penry | Hugh Penry
    Daniel Penry | Daniela Penry
    Mario Rossi | Maria Rossi
    Michael Novak | Michal Novak
    Michael Novak | Michaela Novak
    Mst. Rina Akter | Mst. Mina Akter
    Rajesh Patel | Ramesh Patel
    Mark Penry | Mary Penry
    Ann A Keel | Anna B Keel
    Иван Петров | Irina Petrova
    王伟 | 王薇
    Hugh Penry and Ines Calloway | Hugh Calloway
    Dr Hugh Penry & Dr Ines Calloway | Ines Penry
    Hugh & Ines Penry | Hugh & Ruth Penry
    PENRY ROOFING INC | PENRY BAKERY INC
    PENRY GLAZING LTD | PENRY SCAFFOLDING LTD
    MARY PENRY BAKERY LTD | Mary Penry
    Mary Penry Ceramics LLC | Mary Penry
    Mary Penry LLC | Mary Penry
    Hugh Penry & Sons | Hugh Penry
    Penry Fund II LP | Penry Fund III LP
    Hugh Penry Woodcraft | Hugh Penry
    HUGH PENRY FARRIERY | PENRY, HUGH
    Hugh Penry Thatching | H Penry
    Uwe Brandl Haustechnik | Uwe Brandl
    Nuria Olmedo Peluquería | Nuria Olmedo
    Jan Post Schilderwerken | Jan Post
    Mr H Penry | Mrs H Penry
    PENRY, MR CHRIS | Dr. Mrs. Chris Penry
    Herr A. Brandl | Frau A. Brandl
    Juan Olmedo (padre) | Juan Olmedo (hijo)
    Luc Morel père | Luc Morel fils
    Current Occupant | Current Occupant
""")

SAME_STREETS = _pairs("""
    Apartment C, 9 Alder Way | 9 Alder Way Apt. C
    9 Alder Way Unit 4-B | #4B, 9 Alder Way
    9 Alder Way Apt B 12 | 9 Alder Way, Apt B-12
    9 Alder Way Apt4 | Flat 4 9 Alder Way
    9 Alder Road 4B | 9 Alder Rd Ste. 4B
    Unit 3/41 Alder Parade | 3/41 Alder Pde
    Flat 2/1, 9 Alder Road | 9 Alder Road, Flat 2/1
    3rd Floor, 9 Alder Road | 9 Alder Rd Fl 3
    Ground Floor Flat, 9 Alder Road | 9 Alder Road, Ground Floor
    9 Alder Road Bldg 2 Apt 14 | Apt 14, Building 2, 9 Alder Road
    9 Alder Road | 9 Alder Road Apt 2
    The Old Forge, 9 Alder Road | 9 Alder Road
    Ivy House 9 Alder Road | 9 Alder Road, Ivy House
    Ivy Cottage, Alder Lane | Ivy Cottage Alder Ln
    27-B Alder Street | 27 B Alder St
    27B Alder Street | 27 Alder Street Apt B
    14½ Alder Street | 14 1/2 Alder St
    41-12 Alder Street | 41–12 Alder St.
    P O Box 77 | Post Office Box #77
    POB 77 | PO Box No. 77
    Rural Route 2, Box 14 | R.R. 2 Box 14
    500 North West Alder Avenue | 500 Alder Ave N.W.
    500 West Twelfth Street | 500 W 12th St
    9 Saint Anne's Road | 9 St. Annes Rd
    9 Alder Avenu | 9 Alder Ave
    Lindenstrase 4 | Lindenstr. 4
    c/o Ann Lee, 9 Alder Road | 9 Alder Road
    9 - 11 Alder Road | 9-11 Alder Rd
    One Alder Plaza | 1 Alder Plz
    9 Alder Road - Apt 4, Ivy Court | Flat 4, 9 Alder Road
    9 Alderney Road | 9 Aldreney Road
    Berliner Straße 7 b | Berliner Str. 7B
    Karl-Marx-Straße 7 | Karl Marx Str.7
    Mühlenweg 7 | Muehlenweg 7
    Lindenweg 4, 2. OG links | Lindenweg 4, 2. Etage, li.
    Kerkstraat 12-II | Kerkstr. 12 II
    C/ del Pino, 8, 2º A | Calle Pino 8, 2ºA
    Avda. Sol nº 8, piso 2, puerta A | Avenida Sol 8, 2º A
    12 bis, rue de la Paix | 12bis rue de la Paix
    9Alder Road | 9 Alder Rd
    2/1 9 Alder Road | Flat 2/1, 9 Alder Road
    Postfach 10 05 30 | Postfach 100530
    G.P.O. Box 77 | GPO Box 77
    The Old Rectory, Alder Lane | Old Rectory, Alder Ln
    9 Martin Luther King Jr Blvd | 9 MLK Blvd
    8 bd Voltaire, Appt 3 | Appartement 3, 8 boulevard Voltaire
""")

OTHER_STREETS = _pairs("""
    Apartment C, 9 Alder Way | Apartment D, 9 Alder Way
    9 Alder Way #4A | 9 Alder Way #4B
    9 Alder Way Apt AA | 9 Alder Way Apt BB
    9 Alder Way Space 12 | 9 Alder Way Space 21
    9 Alder Way Trlr 3 | 9 Alder Way Trlr 4
    9 Alder Way Rm 101 | 9 Alder Way Rm 102
    9 Alder Road Rear | 9 Alder Road Front
    9 Alder Road 4B | 9 Alder Road 4C
    2nd Floor, 9 Alder Road | 3rd Floor, 9 Alder Road
    9 Alder Road Bldg A Apt 1 | 9 Alder Road Bldg B Apt 1
    Basement Flat, 9 Alder Road | Top Flat, 9 Alder Road
    Flat 2/1, 9 Alder Road | Flat 2/2, 9 Alder Road
    3/41 Alder Parade | 4/41 Alder Parade
    27A Alder Street | 27B Alder Street
    27 Alder Street | 27A Alder Street
    14½ Alder Street | 14 Alder Street
    1-23 Alder Street | 12-3 Alder Street
    Ivy Cottage, Alder Lane | Elm Cottage, Alder Lane
    Postfach 1204 | Postfach 1205
    HC 1 Box 14 | HC 2 Box 14
    RR 2 Box 14 | RR 2 Box 15
    500 Alder Ave NW | 500 Alder Ave NE
    500 North Street | 500 South Street
    500 W 112th St | 500 W 113th St
    500 Avenue B | 500 Avenue C
    500 County Road 12 | 500 County Road 13
    500 Highway 61 | 500 Highway 67
    9 Alder Road, Ripon | 9 Alder Road, Leeds
    9 Alder Road | 9 Alder Close
    9 Larch Road | 9 March Road
    Lindenweg 4 a | Lindenweg 4 b
    Lindenweg 4, 2. OG links | Lindenweg 4, 2. OG rechts
    Calle Pino 8, 2º A | Calle Pino 8, 2º B
    Calle Pino 8, 2º A | Calle Pino 8, 3º A
    Calle Pino 8, 2º izq. | Calle Pino 8, 2º dcha.
    12 bis rue de la Paix | 12 rue de la Paix
    Kerkstraat 12 zwart | Kerkstraat 12 rood
    Unknown Address | Unknown Address
    Kerkstraat 12 bus 1 | Kerkstraat 12 bus 2
""")

SAME_ADDRESSES = _pairs("""
    7 Elm Ct Suite 200, Hartford, CT 06103 | 7 Elm Court Ste 200 Hartford Connecticut 6103
    7 Elm Ave, Miami, FL 33101, USA | 7 Elm Avenue Miami FL 33101
    7 Elm St NE, Omaha, NE 68102 | 7 Elm Street NE Omaha NE 68102 1234
    7 Broadway, New York, NY 10004 | 7 Broadway New York NY 10004
    7 Elm St, St. Louis, MO 63101 | 7 Elm St Saint Louis MO 63101
    7 Elm St, North Andover, MA 01845 | 7 Elm Street North Andover MA
    12345 Elm Rd, Oak Grove, OR 97267 | 12345 Elm Road Oak Grove OR 97267
    PO Box 12345, Reno, NV 89501 | P.O. Box 12345 Reno NV 89501
    7 Elm St, Reno, NV 89501 | 7 Elm St, Reno
    Flat 9, 2 Mill Lane, Headingley, Leeds, LS6 3AA, UK | 2 Mill Ln Flat 9 Leeds LS63AA
    Ivy Cottage, Mill Lane, Ripon, HG4 1AA | Ivy Cottage Mill Lane Ripon HG4 1AA
    10 Bay St, Toronto, ON M5J 2R8 | 10 Bay Street Toronto Ontario M5J2R8 Canada
    3/41 Alder Pde, Manly NSW 2095 | Unit 3, 41 Alder Parade, Manly, NSW, 2095
    Am Markt 5, 01067 Dresden | Am Markt 5 D-01067 Dresden, Deutschland
    Am Markt 5, 01067 Dresden | Am Markt 5, 1067 Dresden
    Goethestraße 5a, 60313 Frankfurt am Main | Goethestr. 5 a, Frankfurt am Main, 60313
    Damstraat 5, 1012 JL Amsterdam | Damstr. 5 1012JL AMSTERDAM
    8 rue Lepic, 75018 Paris | 8, rue Lepic 75018 PARIS France
    10 - 12 Mill Lane, Bath BA2 4AS | 10-12 Mill Ln, Bath, BA2 4AS
    450 S 300 E, Provo UT 84606 | 450 South 300 East, Provo, UT 84606
    5 bd St-Michel, 75005 Paris | 5 boulevard Saint Michel, 75005 Paris Cedex 05
    Avda. de la Paz 12, 08001 Barcelona | Avenida Paz 12, 8001 Barcelona
    Calle Pino 8, 2º A, 28013 Madrid | C/ Pino 8 2ºA 28013 Madrid España
""")

OTHER_ADDRESSES = _pairs("""
    7 Elm St, Springfield, IL 62701 | 7 Elm St, Springfield, MO 65801
    7 Elm St, Portland, OR | 7 Elm St, Portland, ME
    7 Elm St, Reno | 7 Elm St, Waco
    7 Elm St Apt 1 Reno NV 89501 | 7 Elm St Apt 2 Reno NV 89501
    7 Elm St Apt A Reno NV 89501 | 7 Elm St Apt B Reno NV 89501
    7 Elm St N Reno NV 89501 | 7 Elm St S Reno NV 89501
    Am Markt 5, 01067 Dresden | Am Markt 5, 04109 Leipzig
    Am Markt 5 01067 Dresden | Am Markt 6 01067 Dresden
    Top Flat, 2 Mill Lane, Hove BN3 2AA | Basement Flat, 2 Mill Lane, Hove BN3 2AA
    Calle Pino 8, Bajo A, 28013 Madrid | Calle Pino 8, Ático A, 28013 Madrid
    Calle Pino 8, Bajo A, 28013 Madrid | Calle Pino 8, Bajo B, 28013 Madrid
    General Delivery, Reno NV 89501 | General Delivery, Reno NV 89501
    2 Mill Lane, Leeds, LS6 3AA | 2 Mill Lane, York, YO1 7HH
""")

SAME_COMPANIES = _pairs("""
    Quillon S.A. de C.V. | Quillon
    Quillon Sociedad Anónima | QUILLON, S.A.
    Quillon Gesellschaft mit beschränkter Haftung | Quillon GmbH
    Quillon UG (haftungsbeschränkt) | Quillon
    Quillon Sdn. Bhd. | Quillon Sendirian Berhad
    Quillon (Pty) Ltd | Quillon Proprietary Limited
    Quillon Pte. Ltd. | Quillon
    Quillon spol. s r.o. | Quillon s.r.o.
    Quillon S.à r.l. | SARL Quillon
    Quillon A/S | Quillon
    Oy Quillon Ab | Quillon
    Quillon Kft. | Quillon
    Quillon Public Limited Company | Quillon P L C
    Quillon, P.C. | Quillon
    ООО «Ромашка» | Romashka LLC
    株式会社ミドリ | ミドリ
    Quillon Fund II, L.P. | Quillon Fund 2 LP
    Quillon Fund V L P | Quillon Fund V
    Quillon Park No. 3 Ltd | Quillon Park 3 Limited
    Müller & Söhne KG | Mueller und Soehne
    Quillon-Tek Svcs Ltd | QuillonTek Services
    Quillon GmbH u. Co KG | Quillon GmbH & Co. KG
    Quillon LLC d/b/a Quick Lube | Quillon LLC
    Quillon Ltd (in liquidation) | Quillon Limited
    1776 LLC | 1776, L.L.C.
    Quillon GmbH m Co KG | QuillonGmbH
    Quillon Gmubh | Quillon
""")

OTHER_COMPANIES = _pairs("""
    Quillon Growth Partners IV LP | Quillon Growth Partners VI LP
    Quillon Growth Partners I L.P. | Quillon Growth Partners V L.P.
    Quillon Growth Partners LP | Quillon Growth Partners II LP
    Quillon Wind Farm One Ltd | Quillon Wind Farm Two Ltd
    Quillon Property Series A LLC | Quillon Property Series B LLC
    Quillon Mortgage Trust 2019-1 | Quillon Mortgage Trust 2019-2
    Quillon Block 12A Ltd | Quillon Block 12B Ltd
    Quillon Vantry Bidco Ltd | Quillon Vantry Midco Ltd
    Self Employed | Self Employed
    9281-4471 Québec Inc | 9281-4417 Québec Inc
    Quillon Vantry Property Holdings Ltd | Quillon Vantry Property Management Ltd
""")

SAME_PHONES = _pairs("""
    US | 415.555.0172 x204 (office) | +1 415 555 0172
    United States | Cell: (415) 555-0172 | 1-415-555-0172
    Deutschland | 089/1234567 | +49 (0)89 1234567
    FRA | 01 99 00 12 34 | 0033 1 99 00 12 34
    España | 912 345 678 | +34 912345678
    The Netherlands | 06-12345678 | +31 6 12345678
    Italy | 06 6988 1234 | +39 06 6988 1234
    AU | (02) 5550 1234 | +61 2 5550 1234
     | (415) 555-0172 | +1 415 555 0172
""")
