"""What the headings of a class list mean. Case, accents, spaces and punctuation make no difference."""

import re
import unicodedata
from collections.abc import Sequence

# Within a field, an earlier group wins: beside "Student number", a plain "ID" is some other system's.
_HEADINGS = {
    "name": (
        "full name, student name, student full name, name of student, first name surname, "
        "vollständiger name, nom complet, nombre completo, nome completo, фио, полное имя, 姓名, 氏名",
        "name, names, nom, nombre, nome, naam, namn, navn",
        "student, participant, display name, étudiant, estudiante, alumno, студент",
    ),
    "first": (
        "first name, first names, given name, given names, forename, forenames, first, student first name, "
        "vorname, prénom, nombres, voornaam, förnamn, fornavn, imię, имя, 名",
    ),
    "middle": ("middle name, middle names, patronymic, tussenvoegsel, отчество",),
    "last": (
        "last name, surname, family name, last, student last name, nachname, familienname, nom de famille, "
        "apellido, apellidos, cognome, sobrenome, achternaam, efternamn, etternavn, nazwisko, фамилия, 姓",
    ),
    "email": (
        "email, email address, student email, student email address, university email, school email, "
        "email adresse, adresse email, courriel, adresse de courriel, correo, correo electrónico, "
        "dirección de correo, indirizzo email, endereço de email, emailadres, epost, "
        "адрес электронной почты, электронная почта, эл почта, 邮箱, メールアドレス",
        "mail, email id, почта",
    ),
    "id": (
        "student number, student no, student nr, student num, student id, student id number, id number, "
        "id no, sis user id, sid, matriculation number, matric number, matric no, registration number, "
        "reg no, roll number, roll no, enrolment number, enrollment number, matrikelnummer, matrikelnr, "
        "id nummer, studentnummer, numéro étudiant, numéro d'étudiant, numéro d'identification, matricule, "
        "matrícula, matricola, número de id, nr albumu, индивидуальный номер, номер студенческого, "
        "номер студенческого билета, номер зачётной книжки, 学号, 学籍番号",
        "id, user id",
    ),
}


def _key(heading: str) -> str:
    letters = unicodedata.normalize("NFKD", heading.casefold().replace("#", "no").replace("°", "o"))
    return "".join(filter(str.isalnum, re.sub(r"\([^()]*\)", "", letters)))


_MEANINGS = {
    _key(heading): (field, rank)
    for field, groups in _HEADINGS.items()
    for rank, group in enumerate(groups)
    for heading in group.split(", ")
}


def columns_of(row: Sequence[str]) -> dict[str, list[int]]:
    """For each field that the row names, the columns with the best claim to it."""
    claims: dict[str, dict[int, list[int]]] = {}
    for column, heading in enumerate(row):
        if heading and (meaning := _MEANINGS.get(_key(heading[:100]))):
            field, rank = meaning
            claims.setdefault(field, {}).setdefault(rank, []).append(column)
    return {field: ranks[min(ranks)] for field, ranks in claims.items()}
