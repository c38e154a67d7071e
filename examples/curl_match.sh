#!/usr/bin/env bash
# A whole match against a house bot, with curl and jq. Start `salvo serve`, and then:
#
#     bash examples/curl_match.sh http://127.0.0.1:8051
set -euo pipefail
site=${1:-http://127.0.0.1:8051}

call() {
    local answer
    answer=$(curl --silent --show-error --fail-with-body "$site/salvo.v1.$1" --data "$2" \
        --header "Content-Type: application/json" ${token:+--header "Authorization: Bearer $token"}) ||
        { jq -r .message <<<"$answer" >&2; return 1; }
    echo "$answer"
}

token=$(call AccountService/CreateAccount '{"name": "curl-'$RANDOM$RANDOM'"}' | jq -r .token)
id=$(call MatchService/Challenge '{"opponent": "house:random"}' | jq -r .match.id)
match='"matchId": "'$id'"'
squares=(none {A..J}{1..10})
fleet=

while true; do
    state=$(call MatchService/GetMatch "{$match}")
    read -r phase turn number < <(jq -r '"\(.match.phase) \(.clock.turn) \(.clock.shotNumber)"' <<<"$state")
    if [[ $phase == PHASE_ENDED || $phase == PHASE_WITHDRAWN ]]; then
        break
    elif [[ $phase == PHASE_PLACEMENT && -z $fleet ]]; then
        fleet=$(call MatchService/DrawFleet "{$match}" | jq -c .fleet)
        call MatchService/ConfirmFleet "{$match, \"fleet\": $fleet}" >/dev/null
    elif [[ $turn == 0 ]]; then # The challenger has seat 0.
        call MatchService/Fire "{$match, \"at\": \"${squares[number]}\", \"shotNumber\": $number}" |
            jq -r '.event.shot | "\(.at) \(.result)"'
    else
        sleep 0.05
    fi
done
jq -c '.match.ended | {winner, reason, shipsSunk}' <<<"$state"
