# Headers in business systems, and in languages that have no file of their own.

headers:
  given_name: namev, vorna, imię, fornavn, förnamn, etunimi, jméno, имя, 名
  surname: >
    nachn, cognome, sobrenome, nazwisko, efternamn, efternavn, etternavn, sukunimi, soyad, příjmení,
    фамилия, 姓
  middle_name: отчество
  full_name: nome completo, фио, 姓名, 氏名
  any_name: nome
  company: ragione sociale, razão social
  birth: gbdat, nascita, nascimento, urodzenia, рождения, 生年月日
  gender: gesch, sesso, płeć, пол
  personal_id: pesel, cpf, codice fiscale, personnummer, cpr, aadhaar, nric, снилс
  tax_id: stceg, stcd, cnpj, partita iva, piva, nip, regon, cvr, orgnr, инн
  bank_account: bankn
  email: smtp
  phone: telf, msisdn, телефон
  fax: telfx
  street: stras, indirizzo, endereço, ulica, адрес
  house_number: hsnm
  city: città, comune, cidade, miasto, город
  region: regio
  postal_code: pstlz, cap, cep, postnummer, postnr, kod pocztowy, индекс
  updated_at: aedat
  other_date: erdat
