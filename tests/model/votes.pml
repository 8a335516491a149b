/* The hand-over of votes at clean stops and returns, as in src/controller/votes.cpp, over as much
 * of src/raft as decides who can be elected and what can be committed.
 *
 * A log is its last position and its last two sets of voters; a follower copies the leader's whole.
 * An election is one step. Nodes know at once who runs and who is leaving; wrong beliefs are the
 * faults "deposed" and "misjudged". */
#include "common.pml"

#define RULE_one_change_at_a_time 1   /* Node::can_change_voters */
#define RULE_vote_for_newer_logs 2    /* Node::on_vote_request */
#define RULE_removed_may_campaign 3   /* Node::may_campaign */
#define RULE_learners_may_vote 4      /* Node::on_vote_request */
#define RULE_leavers_give_up_votes 5  /* Votes::arrange */
#define RULE_absent_go_first 6        /* Votes::next_to_demote */
#define RULE_leader_hands_over 7      /* Votes::arrange */
#define RULE_returners_get_votes 8    /* Votes::fit_learner */
#define RULE_led_leaver_waits 9       /* RunningController::finish_leaving */

#ifndef NODES
#define NODES 3 /* At most 4. */
#endif
#ifndef STOPS
#define STOPS 3 /* Clean ones. */
#endif
#ifndef FAULTS
#define FAULTS 1
#endif
#define ALL (BIT(NODES) - 1)
#define COUNT_MAX 32 /* Of terms, and of changes in one. To reach it would be to go round in circles. */

typedef Log {
  byte term;
  byte changes; /* Of the voters, in that term. */
  byte voters;
  byte former   /* The voters before the last change. */
}

typedef Node {
  byte term;
  Log log;
  Log disk;        /* A leader sends entries while it writes them. Followers answer afterwards. */
  bit is_settled;  /* It knows that the last change of voters is committed. */
  bit is_established
}
Node node[4];

byte running = ALL;
byte leading = 1;
byte leaving;
byte dismissed;        /* Leavers that have been sent their Farewell. */
byte departed[4];      /* The leavers in order, each plus one. */
byte stops, faults;
bit has_begun;

/* For the checks alone. */
short committed;      /* The newest position that has been committed. */
/* Nodes that have served, and have not been asked to stop since. One that returns while another
 * already has its Farewell is too late for that hand-over, and may have to wait for it. */
byte standing = ALL;

hidden byte i, j, part;
byte choice, other; /* Zero between steps. */

#define me node[_pid]
#define COUNT(set) (HAS(set, 0) + HAS(set, 1) + HAS(set, 2) + HAS(set, 3))
#define MAJORITY(set, voters) (2 * COUNT((set) & (voters)) > COUNT(voters))
#define POSITION(log) (log.term * COUNT_MAX + log.changes)
/* The nodes n for which test(n, of) holds. */
#define THOSE(test, of) ((test(0, of) | test(1, of) << 1 | test(2, of) << 2 | test(3, of) << 3) & ALL)

#define would_elect(n, of) ((POSITION(node[n].log) <= POSITION(node[of].log) || !KEEPS(RULE_vote_for_newer_logs)) \
  && (HAS(node[n].log.voters, n) || KEEPS(RULE_learners_may_vote)))
#define would_follow(n, of) (node[n].term <= node[of].term)
#define has_log(n, of) (POSITION(node[n].log) == POSITION(node[of].log))
#define has_written(n, of) (POSITION(node[n].disk) == POSITION(node[of].log))
#define is_behind(n, of) (!has_log(n, of) || node[n].term != node[of].term || node[n].is_settled < node[of].is_settled)

#define runs HAS(running, _pid)
#define leads HAS(leading, _pid)
#define is_leaving HAS(leaving, _pid)
#define voters_ me.log.voters
#define staying (running & ~leaving)
#define electors(candidate) (THOSE(would_elect, candidate) & running | BIT(candidate))
#define may_campaign (HAS(voters_, _pid) || (!me.is_settled && HAS(me.log.former, _pid) && KEEPS(RULE_removed_may_campaign)))
#define can_win(candidate) (2 * COUNT(electors(candidate) & node[candidate].log.voters) > COUNT(node[candidate].log.voters))

#define may_change (leads && me.is_established && (me.is_settled || !KEEPS(RULE_one_change_at_a_time)) && MAJORITY(running, voters_))
#define fit_learners (KEEPS(RULE_returners_get_votes) -> staying & ~voters_ & THOSE(has_written, _pid) : 0)
#define heirs (is_leaving && KEEPS(RULE_leader_hands_over) -> staying & voters_ : 0)
#define may_see_off (may_change && !fit_learners && !heirs && (leaving & ~dismissed))
#define must_demote (staying && !MAJORITY(staying, voters_) && KEEPS(RULE_leavers_give_up_votes))
#define is_stranded (!MAJORITY(running, voters_) && !(WITHOUT(leading, _pid) && KEEPS(RULE_led_leaver_waits)))
#define absent (KEEPS(RULE_absent_go_first) -> voters_ & ~running : 0)
#define demotable (voters_ & leaving & ~BIT(_pid))

byte backers[4]; /* Zero between steps. */

/* Any two majorities that can elect a node, or commit for a leader, have a node in common. */
inline end_step() {
  d_step {
    for (i : 0 .. NODES - 1) {
      backers[i] = (HAS(leading, i) -> THOSE(would_follow, i) : THOSE(would_elect, i))
    }
    for (i : 0 .. NODES - 1) {
      for (j : 0 .. i - 1) {
        if
        :: node[i].log.voters == node[j].log.voters
        :: else ->
          for (part : 0 .. ALL) {
            assert(!MAJORITY(backers[i] & part, node[i].log.voters) || !MAJORITY(backers[j] & ~part, node[j].log.voters))
          }
        fi
      }
    }
    for (i : 0 .. NODES - 1) { backers[i] = 0 }
    choice = 0;
    other = 0
  }
}

inline copy_log(to, from) {
  to.term = from.term;
  to.changes = from.changes;
  to.voters = from.voters;
  to.former = from.former
}

inline step_down(n) {
  leading = WITHOUT(leading, n);
  node[n].is_established = 0
}

/* Any majority of those who would vote for it. */
inline elect(winner) {
  choice = electors(winner) & node[winner].log.voters;
  choose_part(choice);
  choice = choice | BIT(winner);
  if :: MAJORITY(choice, node[winner].log.voters) :: else -> choice = electors(winner) & node[winner].log.voters | BIT(winner) fi;
  d_step {
    assert(POSITION(node[winner].log) >= committed);
    for (i : 0 .. NODES - 1) {
      if :: HAS(choice, i) && node[i].term > node[winner].term -> node[winner].term = node[i].term :: else fi
    }
    node[winner].term++;
    assert(node[winner].term < COUNT_MAX);
    for (i : 0 .. NODES - 1) {
      if
      :: HAS(choice, i) -> node[i].term = node[winner].term; step_down(i); copy_log(node[i].disk, node[i].log)
      :: else -> assert(!HAS(leading, i) || node[i].term != node[winner].term)
      fi
    }
    leading = leading | BIT(winner);
    node[winner].log.term = node[winner].term;
    node[winner].log.changes = 0
  }
}

inline change_voters(n) {
  me.log.former = voters_;
  voters_ = voters_ ^ BIT(n);
  me.log.changes++;
  assert(me.log.changes < COUNT_MAX);
  me.is_settled = 0
}

inline end_process() {
  running = WITHOUT(running, _pid);
  leaving = WITHOUT(leaving, _pid);
  dismissed = WITHOUT(dismissed, _pid);
  step_down(_pid);
  copy_log(me.log, me.disk);
  me.is_settled = 0;
  j = 0;
  for (i : 0 .. 3) {
    if :: departed[i] != _pid + 1 -> departed[j] = departed[i]; j++ :: else fi
  }
  departed[3] = (j == 4 -> departed[3] : 0)
}

inline earliest_leaver(into) {
  d_step {
    i = 0;
    do
    :: HAS(demotable, departed[i] - 1) -> break
    :: else -> i++
    od;
    into = departed[i] - 1
  }
}

bit is_calm; /* No more stops, starts or faults. */

active [NODES] proctype controller() provided (has_begun) {
end:
  do
  /* Raft. */
  :: atomic { runs && !leading && may_campaign && can_win(_pid) -> elect(_pid); end_step() }
  :: atomic { leads && !has_written(_pid, _pid) -> copy_log(me.disk, me.log); end_step() }
  :: atomic {
    leads && (THOSE(is_behind, _pid) & running) ->
    other = THOSE(is_behind, _pid) & running;
    choose_member(other);
    d_step {
      if
      :: node[other].term > me.term -> me.term = node[other].term; step_down(_pid)
      :: else ->
        step_down(other);
        node[other].term = me.term;
        node[other].is_settled = me.is_settled || (node[other].is_settled && has_log(other, _pid));
        copy_log(node[other].log, me.log);
        copy_log(node[other].disk, me.log)
      fi
    };
    end_step()
  }
  :: atomic {
    d_step {
      leads && !(me.is_settled && me.is_established) && MAJORITY(THOSE(has_written, _pid), voters_) ->
      me.is_settled = 1;
      me.is_established = 1;
      committed = (POSITION(me.log) > committed -> POSITION(me.log) : committed);
      standing = standing | (!dismissed && MAJORITY(running, voters_) -> voters_ & staying : 0);
      if :: !HAS(voters_, _pid) -> step_down(_pid) :: else fi
    };
    end_step()
  }
  :: atomic { leads && !MAJORITY(running, voters_) -> step_down(_pid); end_step() }

  /* Votes::arrange. */
  :: atomic { may_change && fit_learners -> other = fit_learners; choose_member(other); change_voters(other); end_step() }
  :: atomic {
    may_change && !fit_learners && (heirs & THOSE(has_log, _pid)) ->
    other = heirs & THOSE(has_log, _pid);
    choose_member(other);
    if :: can_win(other) -> elect(other) :: else -> step_down(_pid) fi;
    end_step()
  }
  :: atomic { may_see_off && !must_demote -> dismissed = leaving; end_step() }
  :: atomic { may_see_off && must_demote && absent -> other = absent; choose_member(other); change_voters(other); end_step() }
  :: atomic { may_see_off && must_demote && !absent && demotable -> earliest_leaver(other); change_voters(other); end_step() }

  /* RunningController::finish_leaving. A leave that times out is a crash. */
  :: atomic { d_step { is_leaving && (HAS(dismissed, _pid) || is_stranded) -> end_process() }; end_step() }

  /* The operator. */
  :: atomic { !is_calm && !runs -> running = running | BIT(_pid); end_step() }
  :: atomic {
    !is_calm && runs && !is_leaving && stops < STOPS -> stops++;
    departed[COUNT(leaving)] = _pid + 1;
    leaving = leaving | BIT(_pid);
    standing = WITHOUT(standing, _pid);
    end_step()
  }

  /* Faults: a crash; a leader is deposed and does not know it; a voter is misjudged as absent. */
  :: atomic { d_step { !is_calm && faults < FAULTS && runs -> faults++; end_process() }; end_step() }
  :: atomic {
    !is_calm && faults < FAULTS && runs && leading && !leads && may_campaign && can_win(_pid) -> faults++;
    elect(_pid);
    end_step()
  }
  :: atomic {
    !is_calm && faults < FAULTS && may_change && voters_ != BIT(_pid) -> faults++;
    other = WITHOUT(voters_, _pid);
    choose_member(other);
    change_voters(other);
    end_step()
  }
  od
}

/* When nothing more happens, every running node serves: it votes, under a working leader. */
inline assert_all_serve() {
  assert(COUNT(leading) == 1 && !leaving);
  other = leading;
  choose_member(other);
  assert(node[other].is_established && node[other].is_settled && WITHIN(running, node[other].log.voters));
  other = 0
}

active proctype observer() {
  atomic {
    read_switch();
    for (other : 0 .. NODES - 1) {
      node[other].log.voters = ALL;
      node[other].disk.voters = ALL;
      node[other].is_settled = 1
    }
    node[0].is_established = 1;
    other = 0;
    has_begun = 1
  }
  is_calm = 1;
  atomic {
    timeout ->
    /* After clean stops alone, the last node standing serves, as do any that have returned. */
    if :: faults == 0 && standing -> assert_all_serve() :: else fi;
    running = ALL
  }
  /* Whatever happened, the cluster comes back once all of its nodes run. */
  atomic { timeout -> assert_all_serve() }
}
