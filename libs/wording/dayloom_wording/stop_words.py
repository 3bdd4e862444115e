"""Words that say nothing of a text's subject. Searches and meeting prep pass over them."""

_ENGLISH = """
a about above after again against all also am an and any are as at be because been before being below between both but
by can could did do does doing down during each few for from further had has have having he her here hers herself him
himself his how i if in into is it its itself just me might more most must my myself no nor not now of off on once only
or other our ours ourselves out over own same shall she should so some such than that the their theirs them themselves
then there these they this those through to too under until up very was we were what when where which while who whom
whose why will with would you your yours yourself yourselves
aren couldn d didn doesn don hadn hasn haven isn ll m re s shouldn t ve wasn weren wouldn
"""
_CHINESE = "的了是在和与與我你他她它们們这這那哪吗嗎呢吧啊什么麼谁誰有也就都个個"
_JAPANESE = "です ます した まし でし すか たか ませ せん から まで につ つい いて この その どの どこ いつ して 何 私"

STOP_WORDS = frozenset([*_ENGLISH.split(), *_CHINESE, *_JAPANESE.split()])
# They say nothing either in a question about a task or an event, as in "what time is my next dentist appointment?"
ASKING_WORDS = frozenset(["appointment", "date", "day", "due", "event", "last", "need", "next", "task", "time"])
