/* One node's lease and its fencing, as in src/controller.
 *
 * Raft is taken as correct: only the newest leader commits or has a round confirmed. Older ones
 * may go on believing that they lead for ever. Time passes in ticks, and any message may take any
 * number of them. */
#include "common.pml"

#define RULE_confirm_leadership 1      /* Overseer::grant */
#define RULE_grant_only_while_up 2     /* Overseer::grant */
#define RULE_grant_restarts_wait 3     /* Overseer::grant */
#define RULE_new_leader_waits 4        /* Overseer::tick */
#define RULE_drift_margin 5            /* Overseer::tick */
#define RULE_time_from_request 6       /* ShardFeed::pass_on_leases */
#define RULE_lease_follows_view 7      /* ShardFeed::pass_on_leases */

#ifndef TERMS
#define TERMS 3
#endif
#ifndef LEASE
#define LEASE 2 /* In ticks. */
#endif
#define WAIT (LEASE + KEEPS(RULE_drift_margin))

mtype = { up, down, fenced };

typedef Leader {
  mtype presence; /* The node's, in all that this leader has committed. */
  mtype proposed;
  bit knows_fence; /* That includes the latest entry that fenced the node. */
  byte asked;      /* Ticks that the requested lease still has on the node's clock. */
  bit is_confirmed
}
Leader leaders[TERMS];
byte term;
byte fence_wait; /* The newest leader's ticks until it may fence. An older one's decide nothing. */

byte request; /* On its way; like `asked`. */
byte grant;   /* On its way, or waiting for its view; likewise. */
bit grant_knows_fence;

byte lease;
bit has_seen_fence = 1;
byte steady; /* Ticks until the node's clock may lose another. */

hidden byte i;
byte who; /* Zero between steps. */

#define leader leaders[who]
#define newest leaders[term]
#define count_down(ticks) ticks = (ticks > 0 -> ticks - 1 : 0)
/* The code also holds back while a change of presence is under way. Safety does not need that. */
#define may_grant (leader.asked \
  && (leader.is_confirmed || !KEEPS(RULE_confirm_leadership)) \
  && (leader.presence == up || !KEEPS(RULE_grant_only_while_up)))

/* A node has no lease from the entry that fences it until it has seen that entry and is up again.
 * definitions.pml builds on this. */
inline end_step() {
  assert(lease == 0 || (newest.presence != fenced && has_seen_fence));
  grant_knows_fence = grant_knows_fence && grant;
  who = 0
}

inline commit_proposal() {
  newest.presence = newest.proposed;
  newest.proposed = 0;
  if
  :: newest.presence == fenced ->
    has_seen_fence = 0;
    grant_knows_fence = 0;
    for (i : 0 .. TERMS - 1) { leaders[i].knows_fence = i == term }
  :: else
  fi;
  skip
}

/* The old leader's proposal is lost, or commits before the new one decides anything. */
inline elect() {
  leaders[term + 1].presence = newest.presence;
  leaders[term + 1].proposed = newest.proposed;
  term++;
  newest.knows_fence = 1;
  fence_wait = (KEEPS(RULE_new_leader_waits) -> WAIT : 0);
  if
  :: newest.proposed -> commit_proposal()
  :: newest.proposed = 0
  fi
}

inline tick_at_node() {
  count_down(lease);
  count_down(request);
  if :: KEEPS(RULE_time_from_request) -> count_down(grant) :: else fi;
  for (i : 0 .. TERMS - 1) {
    count_down(leaders[i].asked);
    leaders[i].is_confirmed = leaders[i].is_confirmed && leaders[i].asked
  }
  count_down(steady)
}

inline grant_lease() {
  grant = leader.asked;
  grant_knows_fence = leader.knows_fence;
  leader.asked = 0;
  leader.is_confirmed = 0;
  if :: KEEPS(RULE_grant_restarts_wait) && who == term -> fence_wait = WAIT :: else fi
}

active proctype cluster() {
  atomic {
    read_switch();
    newest.presence = up;
    newest.knows_fence = 1
  }
end:
  do
  /* Time. The node's clock may be slow by one tick per lease, which is the margin. */
  :: atomic { d_step { count_down(fence_wait); tick_at_node() }; end_step() }
  :: atomic { steady == 0 -> steady = LEASE; count_down(fence_wait); end_step() }

  /* The newest leader. It may mark the node down, or up again, for any reason. */
  :: atomic { !newest.proposed -> newest.proposed = (newest.presence == up -> down : up); end_step() }
  :: atomic { !newest.proposed && newest.presence == down && fence_wait == 0 -> newest.proposed = fenced; end_step() }
  :: atomic { newest.proposed -> commit_proposal(); end_step() }
  :: atomic { newest.asked && !newest.is_confirmed -> newest.is_confirmed = 1; end_step() }
  :: atomic { term + 1 < TERMS -> elect(); end_step() }

  /* Any leader. */
  :: atomic {
    request -> select (who : 0 .. term);
    leader.asked = request;
    leader.is_confirmed = 0;
    request = 0;
    end_step()
  }
  :: atomic { select (who : 0 .. term); if :: may_grant -> grant_lease() :: else fi; end_step() }

  /* The node. */
  :: atomic { request = LEASE; end_step() }
  :: atomic { !has_seen_fence -> has_seen_fence = 1; end_step() }
  :: atomic {
    grant && (has_seen_fence || !grant_knows_fence || !KEEPS(RULE_lease_follows_view)) ->
    lease = (grant > lease -> grant : lease);
    grant = 0;
    end_step()
  }
  od
}
