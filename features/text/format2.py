"""The terms of a model of format 2. Nothing here may change, or its labels would."""

import re

_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|y|ings?|(?<!e)ed|es|e|(?<![siu])s)$")
_ENGLISH = """
a about above actually after again against ago all almost along already also although always am an
and another any anybody anyone anything anyway anywhere are aren around as at be because been
before being below between both but by can cannot cant could couldn did didn didnt do does doesn
doesnt doing don done dont during each either else etc even ever every everyone everything few for
from further get gets getting go goes going gone got had hadn has hasn have haven having he hello
her here hers herself hey hi him himself his how however i if im in instead into is isn it its
itself ive just kindly know let like ll lol made make many may maybe me might mine more most much
must my myself need needs neither no nor not now of off ok okay on once one only onto or other
others our ours out over own per please quite rather re really regards said same say says seem
seems shall she should shouldn since so some somebody someone something sometimes still such tell
than thank thanks that the their theirs them then there these they thing things this those though
through thus to too under until upon us use used using ve very via want wanted wants was wasn way
we well were weren what whatever when where whether which while who whom whose why will with within
without won would wouldn yes yet you your yours amp http https www com
"""
_OTHERS = """
aber als auch auf aus bei bitte das dass dem den der des die ein eine einem einen einer es für habe
haben ich ihr ist kann mein meine mich mir mit nach nicht noch nur oder sich sie sind über und uns
vom von vor wie wir wird wurde zu zum zur au aux avec ce ces cette dans de du elle en est et été il
ils je la le les leur mais mes mon ne nous ont ou où par pas pour qu que qui sa se ses sont sur
très tu un une vous al como con cuando del el ella está esta este esto fue las lo los más mi muy
para pero por qué sus su también una uno ao da dos em foi meu minha na não nas nos os pelo um uma
anche che degli della delle di gli il mio nel nella non più sono aan dat dit een het ik maar mijn
naar niet ook te van voor zijn без был была было бы вы да для до если есть же за из или их как мне
мой мы на не нет но он она они от очень по при так то только уже что это
我们 你们 他们 这个 那个 什么 怎么 为什 一个 没有 可以
因为 所以 但是 已经 就是 还是 我的 你的 请问 谢谢
где когда как что это мне меня моя моё мои уже или wo wann warum wenn schon immer wieder
का की के को में से पर है हैं था थी थे हो कर रहा रही रहे और नहीं यह वह मेरा मेरी मेरे मैं मुझे एक भी
في من إلى على عن لا لم ما هل أن هذا هذه مع كان هو هي أنا قد التي الذي
"""

_STOP_WORDS = frozenset((_ENGLISH + _OTHERS).split())


def format2_term(word: str) -> str:
    """Without the commonest English endings. A stop word's term is empty."""
    if word in _STOP_WORDS:
        return ""
    stem = _ENDING.sub("", word)
    is_doubled = len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] in "bglmnprt"
    return stem[:-1] if is_doubled else stem
