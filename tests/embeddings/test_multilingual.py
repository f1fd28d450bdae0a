import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailassist.embeddings.multilingual import DIMENSIONS, shipped_table
from mailassist.embeddings.texts import embed
from mailassist.mail.tokens import tokenize

ENGLISH = ["Please pay the invoice", "Your flight leaves the airport", "The doctor will see the patient"]
TRANSLATIONS = {
    "French": ["Merci de payer la facture", "Votre vol quitte l'aéroport", "Le médecin verra le patient"],
    "Russian": ["Оплатите счёт", "Ваш рейс вылетает из аэропорта", "Врач примет пациента"],
    "Turkish": ["Lütfen faturayı ödeyin", "UÇAĞINIZ HAVALİMANINDAN KALKIYOR", "Doktor hastayı görecek"],
    "Arabic": ["يرجى دفع الفاتورة", "رحلتك تغادر المَطار", "سيرى الطبيب المريض"],
    "Hindi": ["कृपया बिल का भुगतान करें", "आपकी उड़ान हवाई अड्डे से", "डॉक्टर मरीज को देखेंगे"],
    "Chinese": ["请支付发票", "您的航班离开机场", "医生会看病人"],
    "Japanese": ["請求書をお支払いください", "フライトは空港を出発します", "医師が患者を診察します"],
    "Korean": ["청구서를 결제해 주세요", "항공편이 공항에서 출발합니다", "의사가 환자를 진료합니다"],
    "Thai": ["กรุณาชำระเงินตามใบแจ้งหนี้", "เที่ยวบินของคุณออกจากสนามบิน", "แพทย์จะตรวจผู้ป่วย"],
}


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_a_text_lies_nearest_its_translation_as_written_and_as_tokens(language):
    texts = TRANSLATIONS[language]
    for spelled in (texts, [" ".join(tokenize(text)) for text in texts]):
        assert (embed(spelled) @ embed(ENGLISH).T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_text_is_the_sum_of_its_words_and_repeats_count_less():
    table = shipped_table()
    tea, cake = (table.weight(row) * table.vectors([row])[0] for row in map(table.row, ["tea", "cake"]))
    expected = 2 * tea + cake
    found = embed(["coffee", "Tea, tea, TEA? tea cake", "cake"])[1]
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-6)


def test_overlapping_pairs_of_characters_are_read_as_their_run():
    text = "プロジェクトの会議"
    assert np.allclose(*embed([text, " ".join(tokenize(text))]))


def test_an_unknown_compound_is_read_by_its_parts():
    compound, near, far = embed(["Hundeversicherungsvertrag", "dog insurance contract", "piano concert"])
    assert compound @ near > 0.4 > compound @ far


def test_numbers_and_symbols_for_dates_mean_nothing():
    assert not embed(["", "12345 _url_ _date_ x86"]).any()
    assert embed([]).shape == (0, DIMENSIONS)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters()))
def test_any_text_gives_a_unit_vector_or_zeros(text):
    assert round(float(np.linalg.norm(embed([text]))), 3) in (0, 1)


def test_the_vectors_need_numpy_alone():
    code = (
        "import sys; from mailassist.embeddings.multilingual import shipped_table as t; t().vectors([0]);"
        "print({'numba', 'sklearn', 'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_all_shipped_models_stay_under_60_megabytes():
    assert (
        sum(len(each.read_bytes()) for each in files("mailassist_models").iterdir() if each.is_file()) < 60e6
    )
