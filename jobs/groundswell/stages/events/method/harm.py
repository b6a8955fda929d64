"""Words for death, injury, violence and disaster.

In its first hours a disaster has as few posts as a merger or a match. These words tell them apart. They only lift a
subject that is already bursting: no event needs them. A word that means something harmless in another of these
languages is left out, such as the German Brand. So is one whose stem does, as the Swedish storbrand has that of
Storbritannien.
"""

HARM = {
    "en": """dead deadly death died kill killed killing injured wounded victim casualties evacuated survivor shot
        shooting gunman stabbing attack bomb bombing explosion blast crash collapse derailed fire wildfire blaze flood
        flooding earthquake quake tsunami hurricane typhoon cyclone tornado storm landslide eruption riot protest
        airstrike massacre hostage terrorist""",
    "es": """muerto muerta muerte fallecido herido herida víctima evacuado tiroteo ataque atentado bomba derrumbe
        incendio inundación terremoto sismo huracán tormenta masacre""",
    "pt": "morto morta morte ferido vítima tiroteio desabamento enchente furacão tempestade",
    "fr": "mort tué blessé fusillade attaque attentat bombe effondrement séisme ouragan tempête inondation émeute",
    "it": "morti ucciso feriti vittime sparatoria attacco esplosione crollo alluvione uragano strage",
    "de": """tot toten getötet verletzt opfer schüsse anschlag angriff absturz einsturz feuer waldbrand hochwasser
        erdbeben sturm unglück""",
    "nl": "dood doden gewond slachtoffer schietpartij aanslag aanval aardbeving",
    "sv": """död döda dödad dödsolycka omkom omkomna skadad evakuering skjuten skjutna skottlossning skjutning
        olycka brinner skogsbrand översvämning jordbävning jordskred orkan""",
    "da, no": "død døde dræbt drept såret skadet skyderi skyting angreb angrep ulykke brann jordskælv oversvømmelse",
    "fi": "kuollut kuoli loukkaantui ampuminen räjähdys onnettomuus tulipalo tulva maanjäristys myrsky",
    "pl": "zginął zginęło ofiary ranni rannych strzelanina atak zamach wybuch katastrofa pożar powódź trzęsienie",
    "tr": "öldü yaralı yaralandı saldırı patlama yangın deprem fırtına",
    "id": "tewas korban serangan ledakan kebakaran banjir gempa longsor",
    "ru, uk": """погиб погибли убит убиты ранен ранены пострадали жертв стрельба атака теракт взрыв крушение пожар
        наводнение землетрясение ураган загинули поранені вибух пожежа обстріл""",
    "el": "νεκροί νεκρός τραυματίες θύματα επίθεση έκρηξη φωτιά πυρκαγιά πλημμύρα σεισμός",
    "ar": "قتلى قتيل مقتل جرحى ضحايا هجوم انفجار حريق فيضانات زلزال إعصار غارة",
    "hi": "मौत घायल हमला धमाका विस्फोट हादसा बाढ़ भूकंप तूफान",
    "zh, ja": "死亡 死者 遇难 受伤 負傷 枪击 銃撃 袭击 爆炸 爆発 火灾 火災 洪水 地震 津波 海啸 台风 台風",
    "ko": "사망 부상 총격 폭발 화재 홍수 지진 태풍 참사",
}
