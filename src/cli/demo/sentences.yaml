# The support inbox of an invented shop. A message is one opening and one ending of its subject.
billing:
  openings: |
    Which company name will appear beside the charge on my statement?
    Seems you forgot to charge me for the second chair.
    They tried to charge my mother for a missed appointment.
    Why did you charge me twice for one lamp?
    Would you charge more for a made-to-measure blind?
    Can the charge be moved to after payday?
    The charge was eight pounds higher than the basket total.
    Do you charge a penalty for paying off the loan early?
    Why charge a fee for paying by cheque?
    Apparently there's a charge to change the address now?
    You should not charge me until the goods leave the warehouse.
    Please charge the company and not me personally.
    Nobody warned us about a call-out charge.
    I see a currency conversion charge although I paid in euros.
    Hello, a quick question about an overdue charge on my bill.
    Am I liable for a storage charge if I postpone?
    Surely you won't charge for a repair under warranty.
    The small print hides a cancellation charge of fifteen percent.
    Before you charge anything, let me confirm the colour.
    That service charge seems steep for a small rug.
    Is there an extra charge for weekend delivery?
    I cancelled in time, so kindly drop the late charge.
    When do you actually charge for a backordered table?
    The courier wanted a customs charge at the door.
    That admin charge was supposed to be dropped for students.
    The refund is smaller than the charge was.
    I'd rather collect it than pay the freight charge.
    A fraudulent charge appeared after I lost my wallet.
    Who authorised this charge on my debit card?
    There is a charge on my statement that I don't recognise.
    What do you charge for fabric samples these days?
    Will you charge the full price if the coupon has expired?
    Please reverse the charge, the parcel never came.
    Remove the insurance charge, I never ticked that box.
    How much do you charge to ship a sofa to Ireland?
    Kindly confirm in writing that no further charge is due.
    My card issuer wants proof that the charge was cancelled.
    Could I have a breakdown of each charge, line by line?
    It feels unfair to charge postage on a replacement part.
    A pending charge has been sitting on my Visa since Monday.
    Please stop trying to charge my expired Mastercard.
    Could you explain the second charge on page two of the bill?
    Is that a one-off charge or will it repeat?
    It's cheeky to charge for a paper bill.
    Was the deposit deducted from the final charge?
    Our finance team cannot match this charge to any invoice.
    We are a charity, so do you still charge VAT?
    Your app tried to charge me three times in a minute.
    If the charge isn't refunded by Friday I will dispute it.
    Do you charge per box or per shipment?
    Thanks for refunding the duplicate charge so quickly!
    The packaging charge costs more than the spoon itself.
    Every charge this month has the wrong reference number.
    Did you mean to charge me the old price?
    Is taking away the old mattress free of charge?
    How come you charge islands double the mainland rate?
    The express charge should come back since it took nine days.
    Can you charge my other card instead?
    My bank flagged your charge as suspicious.
    You can charge the balance to the card ending in 42.
    PayPal shows one charge and your site shows another amount.
    I need a receipt for last week's charge, for my expenses.
    Is the congestion charge passed on to customers in the city centre?
    Is the restocking charge waived for faulty items?
    I'd like the annual charge split into instalments.
    The credit note doesn't cover the original shipping charge.
    I object to the fuel charge added after checkout.
    I never agreed to a recurring charge.
    Last year you didn't charge for membership at all.
    They charge a fortune for spare hinges.
    Do fitters charge by the hour or by the job?
    Did you charge sales tax on the gift card by mistake?
    Does the quoted figure include the delivery charge?
    Any chance of waiving the minimum charge just this once?
    I was promised no charge for returns within thirty days.
    Your colleague agreed to cancel the redelivery charge.
    After the free trial, how large is the charge?
    What would you charge to engrave two names?
    Do you charge for gift wrapping?
    I'm happy to pay a modest charge for a fixed time slot.
    The charge went through but no confirmation arrived.
    An unexpected charge pushed me into my overdraft.
    Will the charge be in dollars or in my own currency?
    We were quoted a flat charge, not a price by weight.
    What is this monthly charge for, exactly?
    The interest charge contradicts your zero percent offer.
    My wife spotted a strange charge from you in March.
    I got an alert about a declined charge this morning.
    Can you charge half now and half on delivery?
    Your rival does not charge anything for assembly.
    The invoice lists a handling charge nobody mentioned.
    I keep getting reminders about a charge I already settled.
    Please don't charge the renewal, I'm moving abroad.
    The driver said there's a charge for carrying it upstairs.
    The temporary charge of one pound hasn't disappeared yet.
    Someone told me you charge less for collection in person.
  endings: |
    My statement is attached.
    Please refund it.
    I paid by debit card.
    The invoice says otherwise.
    That seems too much money.
    My bank wants an answer.
    It was not in the price.
    Check the receipt, please.
    I will not pay twice.
    Who handles billing there?
    I am on a tight budget.
    Is VAT included?
    The total looks wrong.
    I pay by direct debit.
    Send me a corrected bill.
    It matters for my taxes.
    We agreed on a fee.
    Put it on credit instead.
delivery:
  openings: |
    The courier returned the order to you, apparently.
    Customs is holding the order and wants paperwork.
    The order smelled of damp when we opened it.
    How can I prove the order never came?
    Can a custom order be sent back if it doesn't fit?
    Would you mark the order as a gift and hide the prices?
    One order, two tracking codes: which is right?
    Can you speed up my order? It's a birthday present.
    Good news, the lost order has finally appeared.
    Can I order the oak shelf in a darker finish?
    May I return just one thing from a larger order?
    Please treat this order as urgent, the builders are waiting.
    The date for my order keeps slipping.
    Is a signature required for an order this small?
    Sorry, I put the wrong quantity on the order.
    Is click and collect available for this order?
    We want to order forty mugs for the office.
    Who do I talk to about a wholesale order?
    Is it possible to order from Norway?
    Please put my phone number on the order for the driver.
    Has the order been dispatched yet?
    How do I order replacement legs for the stool?
    Where is my order? It was due on Tuesday.
    The order was marked complete though the mirror is outstanding.
    I'd love to order that teapot from the catalogue cover.
    Half of the order is missing from the box.
    Every order lately comes in an enormous box.
    I want to order the same paint as last spring.
    How far ahead should we order a wedding list?
    The order is too heavy for me to bring inside alone.
    Please cancel my order, I found one locally.
    Please merge this order with yesterday's.
    I tried to order curtains but the page froze.
    You've sent my order to the billing address.
    An email says my order failed, yet the money is gone.
    Your chat bot couldn't locate my order.
    I'd like to add a cushion to the order I placed last night.
    Does changing the colour send my order to the back of the queue?
    You sent somebody else's order to my house.
    I placed the same order twice by accident.
    The free sample wasn't included with my order.
    It's been a month and the order still hasn't left the depot.
    Is there a minimum order for free shipping?
    I meant to order the large one, not the medium.
    The order confirmation never reached my inbox.
    Can I collect the order from your Leeds shop?
    Does the order come on a pallet?
    An item I didn't order was in the carton.
    The order has been stuck on "processing" for a week.
    Nobody was home, so when will the order be redelivered?
    Do you still take an order by post?
    Help, I clicked twice and now there's a second order.
    Can my neighbour sign for the order?
    Your text says the order is ready, but the store disagrees.
    Everything in the order arrived in perfect shape, thank you.
    Please note on the order that the lift is broken.
    Is it too late to change the address on my order?
    Why has my order been split into three parcels?
    Are we able to order now and take delivery in May?
    If I order today, will it come before Christmas?
    The estimated weight of the order looks wrong.
    My order contained three left-hand brackets.
    We'd like to order tiles from a single batch.
    Can I order a single drawer front?
    Which day will my kitchen order be fitted?
    The photo of my delivered order shows a different door.
    We raised a purchase order last month and heard nothing.
    Guests can order without registering, can't they?
    We received the order but the bolts are the wrong gauge.
    I'm trying to order a swatch of the green velvet.
    My order says delivered but the porch is empty.
    My order was cancelled without a word of explanation.
    Is my order affected by the postal strike?
    Kindly reinstate the order I cancelled an hour ago.
    Before I order, is the wardrobe sold flat-packed?
    Just wanted to say the order came a day early.
    I have a question about an order my late father made.
    Please leave the order behind the side gate.
    The app won't let me edit the order any more.
    The tracking link for this order goes nowhere.
    My partner will fetch the order on Saturday morning.
    Let me know if the order can't be filled this week.
    Will the whole order wait for the slowest item?
    Any update on the order for the dining chairs?
    The packing slip doesn't match my order.
    I can't find the order number anywhere.
    This is my third order to turn up late.
    Should I order extra wallpaper to match the pattern?
    The name on the order is misspelt.
    Please send the rest of the order without the vase.
    What does "awaiting supplier" mean for my order?
    I hope to order a crib once it's back in stock.
    Do you let people order by telephone?
    I forgot to apply my voucher to the order.
    Could the order be wrapped in paper rather than plastic?
    The status of my order flipped back to pending.
    I need to swap the blue towels in my order for grey.
    I'd order again if the duvet came in king size.
    Do I need to order the screws separately?
    I was about to order when the price jumped.
    Could you repeat my usual order of candles?
    Thanks for sorting out the muddle with my order.
    What's holding up the order for the garden bench?
    My daughter placed an order without asking me.
    How soon after I order does the clock start for returns?
    Only the lid showed up from my saucepan order.
    My first order with you has been a real disappointment.
    Can you resend the invoice for that order?
    Was my order shipped by road or by air?
    The website lost my order halfway through checkout.
    There's a scratch on the desk from my latest order.
    The order history shows nothing before June.
    Will a bulk order get a better price?
    I'm writing about a damaged order from your outlet.
    The order arrived without any instructions.
    Can trade customers order on Sundays?
    The discount vanished when I submitted the order.
    Why can't I order more than two of these jars?
    Can the order go to two different addresses?
    The driver left my order out in the rain.
    I picked up the order but left a bag at the counter.
    My order ended up at a locker across town.
    Which warehouse is my order coming from?
    I regret the order and haven't opened it.
    Could you hold the order until we're back from holiday?
    Two plates in my order were smashed.
    Could someone check the sizes before the order ships?
    Our order went to the old flat.
    Would you ring me when the order is on the van?
    Part of the order is out of stock, so what happens now?
    It took six tries to get the order through.
    Our school needs to order thirty storage bins.
  endings: |
    The tracking page is blank.
    I am home all Friday.
    It is a birthday present.
    Which courier has it?
    Leave it with a neighbour.
    The parcel is overdue.
    My postcode ends in 4QT.
    Ring the bell twice.
    We move house next week.
    The box should be heavy.
    Is the depot open late?
    No driver has called.
    Shipping was meant to be quick.
    Use the side gate.
    It was promised by Tuesday.
    Text me a time slot.
    I can collect it myself.
    The warehouse has gone quiet.
account:
  openings: |
    How do I sign out of my account on every device?
    Freeze my account until I find my phone.
    How do I change the email on my account?
    I got a warning about a login to my account from abroad.
    I'm unable to accept the new terms in my account.
    The verification letter for the account hasn't come.
    The balance on my account looks too low.
    My account works in Firefox but not in Safari.
    I signed up with Google and now can't reach the account.
    Who is the main contact on our trade account?
    I never got the link to activate the account.
    Will my account history survive the website redesign?
    Does a personal account convert to a trade one?
    The referral bonus went to the wrong account.
    Please update the phone number on the account.
    The captcha blocks me from my own account.
    Could you merge my old account with the new one?
    Stop sending newsletters to this account.
    My account has the title Mr instead of Dr.
    The code you text for my account never arrives.
    I don't want an account, I only want a doormat.
    Can I hide purchases from others on the account?
    We've changed owners, so the account needs new details.
    Please check whether my account is set to private.
    My account keeps signing me out.
    Please restore the saved designs in my account.
    Our account manager hasn't replied for weeks.
    Do I need an account to buy a gift card?
    Can the warranty be registered to my account?
    The marketing boxes in my account tick themselves again.
    Is an account needed to leave a review?
    What happens to my points if I close the account?
    I created an account by mistake.
    What are the perks of a premium account?
    Why do you need my date of birth for an account?
    Let me pick a different username for the account.
    Please take my photo off the account.
    My late aunt had an account that needs closing.
    The security question on my account makes no sense to me.
    Your agent couldn't find my account by postcode.
    Does my account work on your German site too?
    Could you unlock the account for me?
    Where in my account do I upload the tax certificate?
    I bought as a guest, can that be attached to my account?
    Please switch my account to paperless statements.
    I'd like to open a business account for our café.
    Registering an account took me half an hour.
    How can I turn on two-step login for my account?
    I forgot which email I used for the account.
    Can you see my messages in the account inbox?
    The account page shows a blank screen on my phone.
    How many users can a team account have?
    How long do you keep an inactive account?
    Please delete my account and all its data.
    Do family members each need their own account?
    Add a second delivery address to the account if you can.
    We need to add a colleague to the company account.
    Does deleting the app also remove my account?
    I've moved house and must update my account.
    The password reset for my account has expired again.
    My preferences reset each time I visit the account area.
    Is this message about my account really from you?
    Why must I re-enter my address when it's in the account?
    Why does the app ask me to verify my account every day?
    Your shop staff said my account is flagged.
    Could the refund go to my account as store credit?
    Can I link my loyalty card to the online account?
    May I use a passkey for my account?
    Please confirm that the account is fully erased.
    Disconnect Facebook from my account, please.
    Is there a way to see past invoices in my account?
    My reviews no longer appear under my account.
    I'm locked out of the email tied to my account.
    A stranger's name appears when I open my account.
    My account was downgraded without notice.
    Is there a number that identifies my account?
    Is my account safe after that breach in the news?
    An alert said my account details were edited.
    I've two logins and want to keep the older account.
    Nothing happens when I press "create account".
    Can I transfer the account to my sister?
    Somebody changed the password on my account last night.
    Is the student status on my account still valid?
    My birthday voucher isn't in my account.
    Notifications from my account arrive in the middle of the night.
    Which devices are connected to my account?
    I can't log in to my account any more.
    My account was locked after three wrong passwords.
    I can open the account on my laptop only.
    The account was approved, but trade prices don't show.
    Can a closed account be reopened?
    My account lists a subscription I ended long ago.
    The link to my account gives an error page.
    My account was closed for inactivity, apparently.
    I keep being told my account doesn't exist.
    I want a copy of everything stored in my account.
    Is it free to keep an account open?
    I share a tablet, so keep my account from staying open.
    Thanks, I'm back into my account now.
    The account settings won't save.
    I'd like to pause my account while I travel.
    Can my husband and I share one account?
    My screen reader can't get through the account menu.
    How do I download receipts from the account?
    I think my account has been hacked.
    My child made an account using my details.
    Someone else seems to be using my account.
    The points in my account have disappeared.
    The wish list in my account is suddenly empty.
    Can I set a spending limit on the account?
    Since the update my account is in French.
    An old address still shows in my account.
    How old must you be to hold an account?
    My account shows bronze although I reached gold.
    Set the language of my account to Spanish, please.
    Your system made a duplicate account when I phoned.
    Kindly put a note on my account that I'm hard of hearing.
    Our club would like a joint account.
    I was asked for ID to recover the account.
    There are two profiles inside one account somehow.
    The account dashboard is much clearer now, well done.
    The account of a former employee should be disabled.
    Remove the saved card from my account, please.
    We applied for a credit account in January.
    Could you tell me when this account was created?
    The welcome offer never showed up in my new account.
    My surname is wrong on the account.
    It says an account already exists with this address.
    Why was my account suspended?
    The store credit hasn't reached my account yet.
    The basket empties whenever I enter my account.
    My account thinks I live in Canada.
  endings: |
    I cannot log in.
    My password is long forgotten.
    The reset link is dead.
    Use my work address.
    I signed up years ago.
    No login email arrives.
    My username has a typo.
    Is my profile private?
    I changed phones recently.
    The settings page is confusing.
    Security matters to me.
    I can prove who I am.
    It keeps signing me out.
    My surname is different now.
    Delete the old profile.
    Two-step login is on.
    My partner uses it too.
    The sign-in screen freezes.
gadgets:
  openings: |
    The battery loses its charge overnight.
    One charge barely lasts an hour of vacuuming.
    I lost the adapter, so how else can I charge the shaver?
    Since the firmware update the keyboard won't charge over USB-C.
    Can I charge the speaker from a laptop's USB port?
    Is twelve hours normal for the first charge of the battery?
    Does the wireless pad charge two phones at once?
    The robot mower can't find its dock to charge.
    Does fast charge wear the battery out sooner?
    My new earbuds won't charge in their case.
    Is it safe to charge the scooter battery indoors?
    In cold weather the camera needs a charge every day.
    The left bud drains its charge quicker than the right.
    Where's the indicator for how much charge is left?
    Should I let the battery run flat before I charge it again?
    Could a weaker socket be why the tablet is slow to charge?
    Will a car socket charge this power bank?
    How long does the lantern take to charge fully?
    A red light blinks and it refuses to charge past half.
    The toothbrush gets hot whenever I charge it.
    I plugged it in all night but the watch didn't charge.
    How many miles will the bike do on a single charge?
    Which cable do I need to charge the doorbell?
    The plug sparks when I try to charge the torch.
    After a month the drill no longer holds a charge.
    The display says full charge, then the battery dies in minutes.
    It arrived with no charge at all and won't switch on.
    The solar lights don't charge on cloudy days.
    Do I have to remove the battery pack to charge it?
    Can the headphones play music while they charge?
  endings: |
    The battery is brand new.
    I tried another cable.
    Its light stays off.
    The battery gets warm.
    It came with a USB plug.
    The battery icon is empty.
    Should I swap the battery?
    The power socket works.
vouchers:
  openings: |
    My voucher code is rejected at checkout.
    The voucher expired a day before the date printed on it.
    How do I redeem a voucher in the app?
    I scratched the voucher too hard and cannot read the code.
    Can two vouchers be redeemed on one basket?
    The promo code from your newsletter says it is invalid.
    Where does the rest of a half-spent voucher go?
    A voucher I was given for my birthday shows as already redeemed.
    Is the spring voucher valid on sale items?
    The coupon box has vanished from the last page.
    My voucher took off five pounds, not the fifteen it promised.
    Could you extend a voucher that expired while I was in hospital?
    Your discount code works on the website but not on my phone.
    Is there a minimum spend to redeem this coupon?
    I typed the voucher code in capitals and it is still invalid.
    The voucher email came with no code in it.
    Can I pass my voucher on to a friend?
    The till would not scan my printed coupon.
    Why does the promo code only apply to one item?
    I sent back the goods, so do I get my voucher back?
    Does a voucher code expire at midnight or at noon?
    The student discount code has stopped working.
    I have a paper voucher, and nowhere to redeem it online.
    Every code on your coupon page is expired.
  endings: |
    The code starts with SAVE.
    It is a twenty pound voucher.
    Please send a new code.
    I want to redeem it today.
    The discount never appears.
    It says the code is invalid.
    The voucher is unused.
    I copied the code exactly.
