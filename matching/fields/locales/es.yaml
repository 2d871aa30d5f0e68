# Spanish. docs/policy/locales.md says what each section means.

titles: sr, sra, srta, sres, señor, señora, señorita, doña, dña, dra, lic, lcdo, lcda, arq, profa, padre

# Sr is a nun too.
male_titles: señor
female_titles: sra, srta, señora, señorita, doña, dña, dra

generations:
  jr: hijo
  sr: padre

also_names: doña, y

remarks: fallecido, fallecida

joiners: y

particles: de, del, la, las, los, san

nicknames:
  josé: pepe
  maría: mª
  francisco: paco, pancho, fco
  manuel: manolo
  ignacio: nacho
  enrique: quique
  guillermo: memo
  dolores: lola
  guadalupe: lupe
  concepción: concha
  rosario: charo

no_names: desconocido, desconocida, sin nombre, anónimo, público en general

stock_words: >
  desconocido, desconocida, anónimo, anónima, eliminado, eliminada, borrado, hombre, mujer, masculino,
  femenino, usuario, paciente, donante, invitado, prueba, de prueba, contado, mostrador, varios, genérico,
  consumidor, final, nombre, apellido, nn

newborns: recién nacido, recién nacida, bebé niño, bebé niña, hijo de, hija de

sample_names: fulano de tal, fulana de tal

birth_names: nacida, de soltera

organisation_words: >
  asociación, ayuntamiento, banco, clínica, comercial, construcciones, distribuciones, farmacia,
  fundación, grupo, hermanos, hijos, hnos, industrias, inversiones, panadería, restaurante,
  servicios, talleres, transportes, universidad

trade_endings: ería, ción, ciones, mientos, idad

company_words:
  hnos: hermanos

number_signs: núm, número, nro

fillers: de, del, la, las, los, el

street_types:
  calle: c/, cll, carrer
  ave: avenida, avda
  plz: pza, plza
  paseo: pso
  ctra: carretera
  camino: cno
  ronda: rda
  pasaje: pje
  travesía: trva
  via:

units: puerta, pta, departamento, depto, dpto, apto, apartamento, interior, int, local, oficina

floors: piso, planta

buildings: edificio, edif, bloque, escalera, esc, portal, torre

unit_names:
  left: izquierda, izq, izda, izqda
  right: derecha, dcha, der, dra
  ground: bajo, bajos
  top: ático

boxes: apartado, apartado de correos, apartado postal, apdo, casilla

no_addresses: desconocido, desconocida, sin domicilio

countries:
  us: eeuu, ee uu

headers:
  given_name: nombre de pila, primer nombre, nombres
  middle_name: segundo nombre
  surname: apellido, apellido materno, apellido paterno
  full_name: nombre completo, nombre y apellidos
  any_name: nombre
  company: empresa, razón social, proveedor
  birth: nacimiento, fecha nac, fnac
  age: edad
  gender: sexo, género
  personal_id: dni, nie, curp, cédula, pasaporte, seguridad social
  tax_id: nif, cif, rfc, cuit, rut, ruc, nit
  bank_account: cuenta bancaria, clabe
  email: correo
  phone: teléfono, móvil, celular, tfno
  street: calle, dirección, domicilio
  house_number: número exterior
  city: ciudad, localidad, municipio, población
  region: provincia, estado
  country: país
  latitude: latitud
  longitude: longitud
  updated_at: actualiz
  other_date: alta, creación, defunción, pedido
  contact: contacto
  other_party: empleador, madre, padre, cónyuge, persona de contacto, lugar de nacimiento, nacionalidad
  no_meaning: tipo, estado civil, usuario

genders:
  m: hombre, masculino, varón
  f: mujer, femenino

given_names: >
  alejandro, ana, antonio, carlos, carmen, cristina, diego, fernando, francisco, isabel, javier, jorge,
  josé, juan, lucía, luis, manuel, maría, marta, miguel, pablo, pedro, rafael, roberto, rosa, sergio, silvia

colours:
  black: negro, negra
  white: blanco, blanca
  silver: plata
  grey: gris
  red: rojo, roja
  blue: azul
  green: verde
  yellow: amarillo
  brown: marrón

wearers:
  men: hombre
  women: mujer

# Headers and values that golden records go by. A * stands for any letters.
yes_words: sí, s, verdadero, v, activo, activa, alta
no_words: falso, inactivo, inactiva
negations: sin, nunca
deaths: fallecid*, fallecimiento, falleció, defunción, difunt*, muerte, muerto, muerta, deceso, óbito
refusals: de baja, dado de baja, dada de baja, fecha baja, desuscrit*, desuscripción, bloquead*, bloqueo,
  lista robinson, lista negra, oposición, no contactar, no llamar, no molestar, no enviar, no desea, no acepta,
  no autoriza, no suscrit*, sin consentimiento, suspendid*, vetad*
undeliverable: rebotado, correo devuelto
consents: consentimiento*, consiente, acepta, aceptado, aceptación, autoriza, autorizado, autorización, permite,
  permitido, permiso, suscrit*, suscripción, desea, desbloquead*, vivo, rgpd, lopd
mailings: publicidad, publicitari*, boletín, boletines, promociones, ofertas, comunicaciones, mercadotecnia
channels: correo, correos, teléfono, llamadas, llamar, contacto, contactar, carta, envíos
stops: baja, rechaza, rechazado, rechazo, denegado, revocado, retirado, excluido, excluir, exclusión
flag_words: es, está, estado, estatus, situación, s n, sí no, fecha, de, del, por, recibe, recibir, enviar,
  electrónico, comercial, comerciales, cliente, proveedor, motivo
totals: suma, acumulad*, totales, cantidad de
activities: gasto, gastos, gastado, importe, monto, ventas, facturación, puntos, pedidos, compras, donaciones,
  donativos, visitas, reservas, facturas
no_totals: promedio, medio, media, máximo, mínimo, porcentaje, tasa, límite, anual, código, precio, empleados, hijos,
  páginas, edad, días
firsts: primer, primera, primero, desde, alta, creación, creado, registro
lasts: últim*
