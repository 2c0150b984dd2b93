"""The few words that the monitor knows. Every other word is just a word that was or wasn't said.

A language that is missing here still works: its filler words count as content, and its loops
are found by repetition alone. "over+to" stands for two words in a row.
"""

# Words that carry no topic. Two turns are no more alike for sharing them.
FILLER = """
a about above actually after again all already also always am an and another any anything are as
at be because been before being below between both but by can cannot could d did didn do does
doesn doing don down during each either else even ever every everything few finally first for from
further had has have having he hello her here hi him his hmm how however i if in indeed into is isn
it its just let like ll m may maybe me might mine more most much must my need needs next no nor not
nothing now of off ok okay on once one only onto or other our ours out over own perhaps please quite
re really right s same second shall she should since so some something still such sure t than that
the their them then there these they third this those though through to too truly under until up us
ve very was we well were what when where whether which while who why will with within without won
would yes yet you your yours

al como con de del el ella en es esa ese esta este está ha han hay la las le lo los mi muy más nos
para pero por que se ser si sido sin sobre su sus sí también te ti todo tu un una y ya

au aussi aux avec c ce ces cette dans des du elle est et il ils j je l les leur mais ne nos notre
nous ou où par pas peut plus pour qu qui sa ses sont sur toi tout très une votre vous à été être

aber als auch auf aus bei bis das dass dann dem den der die diese dir doch du ein eine einem einen
einer er für habe haben ich ihnen ihr im ist kann können mit muss müssen nach nicht noch nur oder
sehr sich sie sind um und uns vom von vor wenn werden wie wir wird zu zum zur

ao aos com da dos e em foi mais mas muito na nas não o os pela pelo seu sua são uma você é
alla anche che della delle di gli ma nel non per più questo sono è

а бы в вам вас вы да для до если же за и из или к как мы на не но о от по с так то у уже что это я
"""

# Words that mark a turn as a courtesy.
COURTESY = """
appreciate appreciated appreciation bye cheers congratulations farewell glad goodbye grateful
gratitude hesitate kudos likewise pleasure regards thank thanks welcome wishes wishing wonderful
adiós gracias igualmente placer merci plaisir revoir danke dank gerne tschüss obrigado obrigada
prazer tchau grazie prego arrivederci спасибо пожалуйста благодарю
👍 🙏 😊 谢谢 謝謝 感谢 客气 再见 감사합니다 شكرا धन्यवाद
"""

# Words that pad a courtesy. In a turn that is one, they are no news.
PLEASANTRY = """
absolutely ahead amazing anytime assist assistance assisting awesome back beautifully best brilliant
care chat collaborate collaborating collaboration complete completed concludes confirmed
contributions couldn day dedication delighted done effort efforts enjoy enjoyed evening everyone
excellent fantastic feel feeling finished forward free future good great happy hear help helped
helpful helping hope invaluable job kind know look looking lot lovely luck means mutual nice
outstanding perfect problem professionalism project proud questions reach rest see set soon stay
success support take talk task team teamwork time together touch week wish words work worked working
wrapped

ayuda buen día excelente hasta luego muchas nada nuevo tengas trabajo aide beaucoup bonne journée
bientôt ensemble prie rien travail travailler arbeit bitte geschehen gern hilfe schönen tag vielen
"""

# Words that pass a task to someone else.
HANDOFF = """
assign assigning delegate delegated delegating escalate escalated escalating forwarded forwarding
handed handing handoff handover passing reassign reassigned reassigning redirect redirecting
referring reroute rerouting returning routed routing transfer transferred transferring belongs+to
defer+to handle+it handle+this is+yours it+back leave+it not+my over+to should+handle take+it
take+over take+this this+back you+do you+handle your+job your+responsibility your+task your+turn
"""

# Words that say that nothing has happened yet, or that it went wrong. Beside them, a new id is no
# news.
WAITING = """
denied error exception failed failure pending refused timeout unavailable unchanged waiting yet
in+progress is+processing is+queued is+running no+change no+new no+update not+completed not+finished
not+ready state+queued state+running status+processing status+queued status+running still+no
still+not still+processing still+queued still+running timed+out
completed+false done+false finished+false
"""

# Words that report finished work. Beside them, a new id is a new item.
DONE = """
added archived booked closed completed created deleted finished fixed generated handled imported
inserted migrated passed processed removed saved sent shipped stored successfully uploaded no+error
"""

# Rewording a plan swaps these and keeps its nouns, so in a short message they are filler too.
# "Building" and the like are left out, because they name the stages of a job.
PLANNING = """
able afterwards agree agreed aim alright alternatively approach basically correct course definitely
essentially eventually exactly followed goal going idea initially instead lastly later likely
opinion ought plan plans possibly probably proposal recommendation simply sounds step steps strategy
subsequently suggestion via way

add address adjust adopt analyse analyze apply assess attempt begin believe build change check
collect conduct confirm consider consult continue create define design determine develop draft edit
end ensure evaluate examine execute explore figure find finish fix focus gather get give go identify
implement inspect intend introduce investigate look make modify move outline perform prepare proceed
propose read recommend repair resolve review revise run said say search see seems start study
suggest think try update use validate verify want write
"""

# Words that announce what the speaker is going to do. Beside them, "Step 3:" is no news.
INTENT = "plan propose i+ll i+will let+me let+s we+should we+will"

# In the order of the core's `Role`.
BY_ROLE = [FILLER, COURTESY, PLEASANTRY, HANDOFF, WAITING, DONE, PLANNING, INTENT]
