# Fills in dtl(7).
#
# awk -v version=V -v date=D -v topics='dtl-array ...' -f man/overview.awk docs/settings.md dtl.7.in

FNR == NR {
    if (!/^\| `DTL_[A-Z_]*` \|/)
        next
    gsub(/`/, "")
    split($0, cell, / *\| */)
    settings = settings sprintf(".TP\n.B %s\n%s.\n.br\nValues: %s.\nDefault:\n.BR %s .\n", \
                                cell[2], cell[5], cell[4], cell[3])
    next
}

/^@SETTINGS@$/ { printf "%s", settings; next }

/^@TOPICS@$/ {
    count = split(topics, topic, " ")
    for (i = 1; i <= count; i++)
        printf ".BR %s (3)%s\n", topic[i], (i < count ? "," : "")
    next
}

{
    sub(/@VERSION@/, version)
    sub(/@DATE@/, date)
    print
}
