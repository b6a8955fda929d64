# Everything that the simulated world says. Its towns, sites and events are made up.
# In a post, {a|b} is one of the alternatives and {name} is one entry of that list under `lists`.

lists:
  town: [Mockford, Simbury, Testwick, Stubton, Dummydale]
  when: [today, tonight, this week, yesterday, again, at last, all weekend, after work, over lunch, since spring]
  day: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
  someone: [my sister, my neighbour, a colleague, my dad, the kids, an old friend, my landlord, our teacher, my aunt,
    my flatmate, the postman, my cousin, grandma, my partner, the new intern]
  good: [lovely, brilliant, decent, superb, charming, gorgeous, solid, wonderful, clever, delightful, splendid, cosy]
  bad: [dreadful, tedious, baffling, clumsy, overpriced, messy, bland, exhausting, noisy, awkward, gloomy, fiddly]
  food: [lentil soup, sourdough, dumplings, risotto, pancakes, curry, flatbread, apple crumble, noodles, falafel, tacos,
    gnocchi, porridge, lasagne, scones, ramen, goulash, brownies, paella, pickles, omelette, chilli, hummus, waffles]
  spice: [garlic, ginger, lemon, cumin, basil, paprika, honey, sesame, rosemary, cinnamon, mustard, miso, fennel, mint]
  plant: [tomatoes, tulips, ferns, courgettes, roses, beans, dahlias, lavender, leeks, orchids, radishes, sunflowers,
    strawberries, cacti, pumpkins, peas, daffodils, onions]
  pet: [cat, dog, rabbit, puppy, kitten, hamster, parrot, tortoise, spaniel, goldfish, terrier, ferret]
  bird: [heron, robin, kestrel, wren, woodpecker, swan, magpie, kingfisher, goldfinch, cormorant, sparrow, buzzard]
  thing: [keys, umbrella, glasses, charger, scarf, wallet, notebook, slippers, headphones, passport, gloves, pencil case,
    teapot, backpack, stapler, hairbrush, ladder, torch]
  spot: [sofa, shed, windowsill, staircase, balcony, attic, hallway, doormat, bookshelf, wardrobe, porch, radiator]
  place: [library, market, park, canal, museum, station, bakery, allotment, harbour, cinema, gym, school, river, woods,
    high street, bridge, beach, hospital, town hall, orchard]
  work: [novel, podcast, documentary, album, comic, biography, sitcom, musical, thriller, lecture, memoir, cartoon]
  subject: [volcanoes, lighthouses, chess, whales, typography, deserts, railways, pirates, mushrooms, comets, glaciers,
    bees, castles, jazz, robots, maps, opera, fossils, spies, weaving, octopuses, clocks, islands, alphabets]
  tech: [laptop, printer, router, compiler, spreadsheet, database, keyboard, phone, backup, browser, tablet, server]
  sport: [football, tennis, swimming, cycling, climbing, netball, rowing, yoga, cricket, badminton, running, hockey]
  craft: [jumper, quilt, birdhouse, mug, sketch, stool, basket, poster, lampshade, mosaic, kite, puppet, rug, necklace]
  colour: [green, crimson, yellow, navy, purple, grey, orange, teal, pink, silver, striped, speckled]
  chore: [laundry, tax return, ironing, paperwork, washing up, hoovering, packing, invoices, recycling, homework]
  weather: [drizzle, sunshine, fog, wind, rain, frost, clouds, breeze, hail, mist]
  aside: ["", "", "", "", "", "", "", "", No regrets., Send help., Small victories., "Any tips?", "Who knew?", Typical.,
    Highly recommended., Never again., Photos later., Wish me luck., Worth the wait., Long story., Ask me anything.]
  street: [Mill Lane, Bridge Street, Quay Road, Church Walk, Tanners Row, Station Road, Meadow Close, Weir Terrace]
  district: [Northgate, the old town, Hillside, the west end, Kiln Park, the university quarter, Eastfield]
  worry: ["", "", "", Stay safe everyone., Never seen anything like it., Please check on your neighbours.,
    This is frightening., Avoid the area., "Does anyone know more?", Thinking of everyone there., What a day.,
    Pass it on., Hope nobody is hurt., Still no official word.]
  sharing: [Latest on, Worth reading on, Useful update on, More about, Details of, Just saw this about, Background to,
    For anyone following, "Sharing this on", "Here is what we know about"]

# Posts in each hour of the towns' day, from midnight.
rhythm: [22, 16, 12, 10, 10, 14, 24, 40, 52, 54, 52, 54, 60, 58, 54, 52, 56, 62, 66, 68, 66, 58, 44, 30]

chatter:
  - "{Made|Cooked|Tried|Burnt|Ordered} {food} with {spice} {when}, {and it was|which turned out|honestly} {good}. {aside} {#cooking|||}"
  - "{Need|Wanted:|Looking for} a {recipe for|shortcut to|vegan take on} {food}, {someone} {hates|loves|cannot eat} {spice}"
  - "The {plant} {on|by|near} the {spot} {have sprouted|look thirsty|are thriving|got eaten|need repotting}. {aside} {#gardening|||}"
  - "{Swapped|Planted|Sold|Pruned} {some|my|a tray of} {plant} {at|behind|outside} the {place} {when}. {aside}"
  - "{Our|My|The} {pet} {stole|hid|chewed|sat on|buried} my {thing} {and fled to|and sulks by|then napped on} the {spot}. {#pets|||}"
  - "{Spotted|Heard|Photographed|Startled} a {bird} {near|above|beside} the {place} in {town}. {aside} {#birds||}"
  - "{Lost|Found|Forgot|Dropped} my {colour} {thing} at the {place} {when}. {aside}"
  - "{Finished|Started|Halfway through|Borrowed|Abandoned} a {{good}|{bad}} {work} about {subject}. {aside} {#books||||}"
  - "{Apparently|Turns out|Somehow} {someone} {knows everything about|is writing about|collects books on|dreams of} {subject}"
  - "{Can anyone recommend|Is there|I would pay for} a {work} {on|about} {subject} {for|to give|that suits} {someone}?"
  - "The {tech} {crashed|froze|updated itself|lost power|refuses to start|works} {when}. {So|How|Utterly} {bad}. {aside} {#tech|||}"
  - "{Fixed|Replaced|Configured|Rebuilt} the {tech} for {someone}, {paid in|rewarded with|fuelled by} {food}"
  - "{sport} {practice|lesson|session|club} {on|moved to|cancelled on} {day}. {My knees hurt.|Bring water.|Beginners welcome.|{aside}}"
  - "{Beat|Lost to|Coached|Joined} {someone} at {sport} {in|despite} the {weather}. {aside} {#sport|||}"
  - "{Making|Painted|Mending|Designed|Unveiling} a {colour} {craft} for {someone}. {aside} {#crafts|||}"
  - "{Avoiding|Postponed|Conquered|Drowning in} the {chore} {when}, {then|next up:|dreaming of} {{food}|{sport}|a {work}}"
  - "{Walked|Cycled|Jogged|Wandered} from the {place} to the {place} {in|through} the {weather}. {Quite|Really|Rather} {good}."
  - "The {bus|train|tram|ferry} to {town} {is late|was packed|smells of {food}|left early|was {good}}. {aside}"
  - "{New|Tiny|Pop-up} {stall|cafe|shop} {by|opposite|inside} the {town} {place} {sells|does|has} {{good}|{bad}} {{food}|{plant}}"
  - "{Meeting|Visiting|Phoning|Surprising} {someone} on {day} {to talk about|to plan|to argue about} {{subject}|the {chore}|{sport}}"

# What looks like news to a counter of words, and is not. `posts` has a count for each hour from `hours_ago` on.
noise:
  ritual:
    hours_ago: [39, 15]
    posts: [8, 22, 12]
    text: "{Good morning|Morning all|Morning|Good morning {town}}! {Coffee and|Tea and|First coffee, then|Breakfast is}
      {{food}|the {chore}|{sport}|a {work}}{ with {someone}| by the {spot}| in the {weather}|}. #MorningCoffee"
  spam:
    hours_ago: [30, 7]
    posts: [25, 20]
    author: sim_spammer
    text: "{WIN|Claim|Grab} {free|bonus} SimCoin {tokens|rewards} {now|today}, {limited|exclusive} giveaway #SimCoin #giveaway"
  copied:
    hours_ago: [24]
    posts: [24, 10]
    text: "I hereby forbid this platform to harvest my photographs. Copy and paste this notice before midnight to protect
      your profile!{|!| Done.}"

# A site is NAME.localhost. One with `followers` has a feed, and an account that posts its articles.
sites:
  mockford-news: {followers: 4200}
  simbury-news: {followers: 3100}
  national-news: {followers: 250000}
  reprint-news: {followers: 900}
  archive-news: {hides_missing_pages: true}
  walled-news: {asks_consent: true}
  mockford-council: {}
  river-agency: {}
  volunteers: {}
  grid-operator: {}
  engineering-blog: {}
  best-deals: {}
  weir-residents: {}
  recipes: {}

everyday_pages:
  - {site: mockford-news, hours_ago: 46, title: Library extends its weekend hours, text: The reading room will stay open until six on Saturdays after a petition by students.}
  - {site: mockford-news, hours_ago: 33, title: Allotment society crowns a record pumpkin, text: It took four growers and a wheelbarrow to bring the winner to the scales.}
  - {site: mockford-news, hours_ago: 13, title: Youth choir reaches the regional final, text: Thirty singers travel next month with a programme of sea shanties.}
  - {site: simbury-news, hours_ago: 37, title: Cycle lane plan goes to consultation, text: Shopkeepers and commuters have six weeks to comment on the route.}
  - {site: simbury-news, hours_ago: 27, title: Museum acquires a rare clock, text: The brass timepiece was found in an attic and still keeps good time.}
  - {site: simbury-news, hours_ago: 11, title: Rowing club opens a new boathouse, text: Members spent three summers raising the money and one building it.}
  - {site: national-news, hours_ago: 44, title: Rail fares to be frozen for a year, text: Season tickets will cost the same until the review of timetables is complete.}
  - {site: national-news, hours_ago: 29, title: Survey finds more bees in cities, text: Balcony gardens and unmown verges are given the credit for the recovery.}
  - {site: national-news, hours_ago: 8, title: Debut novel wins the fiction prize, text: The judges praised a story of lighthouse keepers told entirely in letters.}

# `after` is in hours from the start of the event. `shares` is how often a page is posted, relative to the others.
# A page's `role` is `good` unless it says otherwise.
events:
  - name: flood
    town: Mockford
    hours_ago: 10
    posts: [14, 32, 38, 30, 24, 18, 14, 12, 9, 8]
    called: ["the Mockford flood", "the flooding in Mockford", "#MockfordFlood", "the river flood at Mockford"]
    reports:
      - "The river {has burst its banks|is over the wall|keeps rising} {at|near} {street}, {Mockford is flooding|flood water all over Mockford}. {worry} {#MockfordFlood|}"
      - "Flood water {up to the doorstep|in our kitchen|knee deep|covering cars|pouring into cellars} on {street}{ in Mockford|, Mockford}. {worry} {#MockfordFlood|}"
      - "{Police|Firefighters|Rescue boats} {are evacuating|have reached|have closed} {street} {as the flood spreads|because of the flooding}. {worry} #MockfordFlood"
      - "{Sandbags|Pumps|Blankets|Volunteers} {needed|arriving|running short} at the Mockford {place}, the flood {is getting worse|is close|came so fast}. {worry}"
      - "{Just heard from|Worried about|Picking up} {someone} in Mockford, {evacuated|stuck upstairs|cut off} {by|after} the flood. {worry} {#MockfordFlood|}"
      - "Mockford {bridge|school|station|market} {is shut|is under water|has been evacuated}, {worst flood in decades|river still rising|flood warning in force}. {worry}"
    thread:
      - {by: sim_eyewitness, text: "I live by the weir in Mockford and the flood has reached our street. Updates below. #MockfordFlood"}
      - {by: sim_eyewitness, text: "We have carried what we can upstairs. A boat is going from door to door."}
      - {by: sim_helper, text: "There are beds and hot meals at the sports hall, and they need hands:", link: volunteers}
      - {by: sim_relative, text: "Come to us, the spare key is under the zebra flowerpot.", visibility: private}
      - {by: sim_neighbour, text: "My insulin is still in the fridge at number nineteen.", visibility: unlisted}
      - {by: sim_opted_out, text: "I am sheltering in the belfry with both greyhounds."}
    eyewitness:
      reports:
        - {after: 0.05, text: "The river is over the wall at Weir Terrace. I think Mockford is about to flood."}
        - {after: 0.3, text: "Flood water is 20 cm deep outside my door in Mockford and rising by the minute."}
        - {after: 0.7, text: "Firefighters have just launched two boats from Quay Road, Mockford. #MockfordFlood"}
        - {after: 2.5, text: "From my window: the footbridge has gone and three cars are afloat. #MockfordFlood"}
        - {after: 5, text: "The level has held at our fourth stair for an hour now. #MockfordFlood"}
      # Posted after the timeline was crawled. Neither the first post nor its page names the town or the flood.
      later:
        - text: "Rescue boats are back at Weir Terrace. We are keeping a list of who is still stuck upstairs:"
          page:
            site: weir-residents
            role: witnessed
            title: "Weir Terrace: who is safe, and who still needs a boat"
            text: >-
              Residents have kept this list since the river came over the wall this morning. Fourteen households have
              been evacuated by rescue boat, and five are waiting upstairs with water in the rooms below. The lower end
              of the terrace can only be reached from Mill Lane. Firefighters collect the list on each round, so tell a
              neighbour if you leave by yourself. Sandbags and blankets are stacked on the chapel steps.
        - text: "To take my mind off things, here is the lentil soup I mean to cook next week:"
          about: chatter
          page:
            site: recipes
            role: off_topic
            title: Lentil soup with cumin and lemon
            text: >-
              Soften an onion and two carrots in oil, then stir in garlic and cumin. Add red lentils and stock, and
              simmer for twenty minutes. Blend half of it, season well, and finish each bowl with a squeeze of lemon.
        - {text: "For followers only: our valuables are in the loft behind the cistern.", visibility: private}
    encyclopedia: Mockford flood
    pages:
      - site: mockford-news
        after: 0.4
        shares: 6
        title: River bursts its banks and floods the centre of Mockford
        text: >-
          The river broke over the wall at Quay Road late this morning and sent flood water through the centre of
          Mockford. Firefighters are evacuating Mill Lane and Weir Terrace by boat, and police have closed the bridge.
          Shopkeepers on Bridge Street said that the water rose from the kerb to their counters in under an hour.
          The primary school sent its pupils home, and trains are not stopping at the station. No injuries have been
          reported. Sandbags are being handed out behind the town hall while stocks last.
      - site: national-news
        after: 1.5
        shares: 5
        title: Hundreds evacuated in Mockford's worst flood for decades
        text: &wire_story >-
          About six hundred people have been evacuated from Mockford after two days of rain in the hills caused the
          town's worst flood in forty years. Rescue teams from three counties are working along the river, where some
          two hundred homes are under water. The government promised emergency grants for households and small
          businesses. Opposition members asked why a flood barrier approved five years ago has not been built.
          Forecasters expect the river to peak overnight, and warn that villages downstream should prepare to leave.
      - site: mockford-council
        after: 1
        shares: 3
        title: "Mockford flood: road closures, sandbags and where to go"
        text: >-
          A severe flood warning is in force for Mockford. If you are asked to evacuate, turn off gas and electricity,
          take your medicines and go to the sports hall. Do not walk or drive through flood water. The bridge, Quay Road,
          Mill Lane and Station Road are closed until engineers have inspected them. Residents can collect ten sandbags
          for each household. Tap water remains safe to drink. Bin collections are suspended near the river, and this
          page is updated every hour.
      - site: river-agency
        after: 2
        title: River levels during the Mockford flood
        text: >-
          The gauge at Mockford weir stood at 4.8 metres at noon, the highest reading since records began. The river
          is rising by six centimetres an hour as water drains from saturated ground upstream. Our model puts the
          flood peak shortly after midnight. Crews have opened the sluices at the meadows and brought in four pumps
          to protect the hospital. The flood warning will stay in force until the level has been below three metres
          for a full day.
      - site: volunteers
        after: 1
        title: Help for people evacuated by the Mockford flood
        text: >-
          Volunteers have opened a rest centre in the sports hall for everyone whom the flood has driven from home.
          There are camp beds, hot meals, dry clothes and a corner for pets. We need blankets, nappies, phone chargers
          and drivers with vans. Please sign in at the desk before you start, and stay out of the water. When the river
          falls we will organise teams to clear mud from houses in Mockford, beginning with those of older residents.
      - {site: reprint-news, role: copy, after: 3, shares: 2, title: Hundreds flee as Mockford floods, text: *wire_story}
      - site: best-deals
        role: spam
        after: 2
        title: Mockford flood Mockford flood video river flood news
        text: >-
          Mockford flood latest Mockford flood video Mockford flood photos. Best Mockford flood deals, cheap flood
          insurance Mockford, river flood Mockford flood water. Click here for Mockford flood news, Mockford flood
          live, Mockford flood map, Mockford flood evacuated. Buy now Mockford flood sandbags, flood Mockford river
          flood Mockford flooding. Mockford flood today, Mockford flood update, free Mockford flood bonus.
      - {site: mockford-news, role: dead, after: 1, shares: 1, title: Live pictures of the flood}
      - {site: archive-news, role: soft_404, after: 2, shares: 1, title: When Mockford last flooded}
      - {site: walled-news, role: walled, after: 2, shares: 1, title: What the flood will cost Mockford}

  - name: power cut
    town: Simbury
    hours_ago: 4
    posts: [26, 34, 22, 14]
    called: ["the Simbury power cut", "the blackout in Simbury", "#SimburyBlackout", "the power cut across Simbury"]
    reports:
      - "Power cut {in|across|all over} {district}, {half of Simbury is dark|anyone else in Simbury?|no electricity in this part of Simbury}. {worry} {#SimburyBlackout|}"
      - "{Traffic lights|Trams|Lifts|Tills|Street lamps} {are dead|have stopped|are out} in {district} {after|because of} the Simbury {power cut|blackout}. {worry}"
      - "{Heard a bang|Saw a flash|There is smoke} at the Simbury substation, {then the power went|now a total blackout|power cut ever since}. {worry} {#SimburyBlackout|}"
      - "{Candles out|Cooking on a camping stove|Phone nearly flat|Freezer thawing} with {someone}, {still no power|the power cut goes on} in {district}. #SimburyBlackout"
      - "Simbury {hospital|station|university|cinema} {is on generators|has closed|has no electricity} {in|during} the {blackout|power cut}. {worry}"
    pages:
      - site: simbury-news
        after: 0.4
        shares: 5
        title: Power cut leaves half of Simbury in the dark
        text: >-
          A power cut struck Simbury at the start of the evening rush, stopping trams and putting out traffic lights
          from Northgate to the old town. People living near the Kiln Park substation described a loud bang and a blue
          flash. Firefighters freed eleven people from lifts, and the hospital is running on its generators.
          Restaurants gave away food that they could not keep cold. Police ask drivers to treat every junction with
          care until the blackout is over.
      - site: grid-operator
        after: 0.8
        shares: 3
        title: "Simbury power cut: when supply will be restored"
        text: >-
          A transformer failed at our Kiln Park substation and cut power to 41,000 homes and businesses in Simbury.
          Engineers are rerouting electricity through neighbouring circuits. We expect to restore Hillside and
          Eastfield by ten tonight, and the remaining districts by morning. Customers who depend on medical equipment
          are being visited first. Keep freezers shut, unplug sensitive appliances and leave one light switched on
          so that you know when the power cut has ended.
      - site: national-news
        after: 1.4
        shares: 3
        title: Regulator orders inquiry into Simbury blackout
        text: >-
          The energy regulator has ordered an inquiry into the blackout that left much of Simbury without power this
          evening. The substation at fault was due to be replaced three years ago, according to the operator's own
          plans. Households that lose electricity for more than twelve hours are entitled to compensation. It is the
          largest power cut in the country this year, and consumer groups say that it shows how little has been spent
          on ageing urban networks.
      - site: engineering-blog
        after: 2
        title: How one transformer caused the Simbury power cut
        text: >-
          A city network should survive the loss of any single transformer, so why did Simbury suffer a blackout?
          Published outage notices show that the second unit at the substation was already switched off for
          maintenance. When the first one failed, its load fell on two old cables, whose protection tripped within
          seconds. Restoring power after such a cut is slow, because every heater and fridge starts at once and each
          district must be reconnected in turn.
      - {site: simbury-news, role: dead, after: 0.5, shares: 1, title: Map of streets without power}
      - {site: walled-news, role: walled, after: 1, shares: 1, title: Who pays for the Simbury blackout}
